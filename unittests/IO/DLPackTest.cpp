#include <thread>

#include <dlpack/dlpack.h>

#include "Array/ArrayTest.h"
#include "Executor/Access.h"
#include "Executor/Buffer.h"
#include "Executor/Interop.h"
#include "IO/TensorLayout.h"

namespace streamexecutor::test {
namespace {

using namespace std::chrono_literals;

/// Another library's tensor: a view of the int64 values 0 to 11. The executor
/// stands in for that library's allocator.
class Foreign {
public:
  Foreign(const Device &Owner, Integers Extents, Integers Steps = {},
          int First = 0)
      : Owner(Owner),
        Memory(valueOf(Owner.allocateDeviceMemory<std::int64_t>(12))),
        Extents(std::move(Extents)), Steps(std::move(Steps)) {
    endTestIfError(Owner.synchronousCopyH2D(
        Integers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, Memory));
    const std::string &Name = Owner.getPlatform()->getName();
    Versioned.dl_tensor = {
        valueOf(detail::exposeMemory(detail::onDevice(Memory).Range, 8)).Handle,
        {Name == "CUDA"     ? kDLCUDA
         : Name == "OpenCL" ? kDLOpenCL
                            : kDLCPU,
         static_cast<int>(Owner.getIndex())},
        static_cast<int>(this->Extents.size()),
        {kDLInt, 64, 1},
        this->Extents.data(),
        this->Steps.empty() ? nullptr : this->Steps.data(),
        First * sizeof(std::int64_t)};
  }
  Foreign(const Foreign &) = delete;
  ~Foreign() { EXPECT_EQ(awaitDeletions(), Lent); }

  DLTensor &describe() { return Versioned.dl_tensor; }
  DLManagedTensorVersioned *lend() {
    ++Lent;
    return &Versioned;
  }
  DLManagedTensor *lendLegacy() {
    ++Lent;
    Legacy = {describe(), this, countDeletion<DLManagedTensor>};
    return &Legacy;
  }

  Integers read() const {
    Integers Values(12);
    endTestIfError(Owner.blockHostUntilDone());
    endTestIfError(Owner.synchronousCopyD2H(Memory, Values));
    return Values;
  }

  int awaitDeletions() const {
    for (int Tries = 0; Deletions < Lent && Tries < 20000; ++Tries)
      std::this_thread::sleep_for(1ms);
    return Deletions;
  }

  template <typename Managed> static void countDeletion(Managed *Tensor) {
    auto &Self = *static_cast<Foreign *>(Tensor->manager_ctx);
    Self.Held = {};
    ++Self.Deletions;
  }

  Device Owner;
  GlobalDeviceMemory<std::int64_t> Memory;
  Integers Extents;
  Integers Steps;
  /// The deleter drops it.
  Array Held;
  int Lent = 0;
  std::atomic<int> Deletions{0};
  DLManagedTensorVersioned Versioned = {
      {1, 0}, this, countDeletion<DLManagedTensorVersioned>, 0, {}};
  DLManagedTensor Legacy = {};
};

struct CallDeleter {
  template <typename Managed> void operator()(Managed *Tensor) const {
    Tensor->deleter(Tensor);
  }
};
template <typename Managed> auto own(Expected<Managed *> Tensor) {
  return std::unique_ptr<Managed, CallDeleter>(valueOf(Tensor));
}

/// Another library's way to the first elements of an exported int64 tensor.
GlobalDeviceMemory<std::int64_t>
reach(const Device &Owner, const DLTensor &Tensor, std::size_t Count) {
  bool IsHost = Tensor.device.device_type == kDLCPU;
  std::size_t Skipped = Tensor.byte_offset / 8;
  detail::BufferRef Whole = detail::Buffer::wrap(
      detail::Access::getState(Owner),
      {Tensor.data, IsHost ? Tensor.data : nullptr, (Skipped + Count) * 8},
      nullptr);
  return detail::makeDeviceMemory<std::int64_t>(
      {std::move(Whole), {Skipped, Count}});
}

Integers read(const Device &Owner, const DLTensor &Tensor, std::size_t Count) {
  Integers Values(Count);
  endTestIfError(Owner.synchronousCopyD2H(reach(Owner, Tensor, Count), Values));
  return Values;
}

using DLPack = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(DLPack);

TEST_P(DLPack, ImportFollowsStridesAndOffsets) {
  struct Case {
    Integers Extents, Steps;
    int First;
    Reals Elements;
  };
  for (const Case &Each : {Case{{2, 3}, {}, 1, {1, 2, 3, 4, 5, 6}},
                           {{}, {}, 7, {7}},
                           {{2, 0}, {}, 0, {}},
                           {{1, 2}, {INT64_MIN, 1}, 3, {3, 4}},
                           {{3, 2}, {1, 4}, 1, {1, 5, 2, 6, 3, 7}},
                           {{2, 3}, {-6, -2}, 11, {11, 9, 7, 5, 3, 1}},
                           {{2, 3}, {0, -1}, 2, {2, 1, 0, 2, 1, 0}}}) {
    Foreign Tensor(device(), Each.Extents, Each.Steps, Each.First);
    EXPECT_TRUE(holds(fromDLPack(Tensor.lend()), Each.Extents, Each.Elements));
    EXPECT_TRUE(
        holds(fromDLPack(Tensor.lendLegacy()), Each.Extents, Each.Elements));
  }
}

TEST_P(DLPack, CuPysSpellingOfANegativeStrideIsReadOnGPUs) {
  Foreign Tensor(device(), {3}, {(std::int64_t{1} << 61) - 2}, 5);
  EXPECT_THAT(
      valueOf(detail::TensorLayout::read(Tensor.describe(), true)).View.Steps,
      testing::ElementsAre(-2));
  Array A = fromDLPack(Tensor.lend());
  if (device().getDescription().Kind == DeviceKind::GPU)
    EXPECT_TRUE(holds(A, 3, {5, 3, 1}));
  else
    EXPECT_THAT(A, failsWith("overflow"));
}

TEST_P(DLPack, WritesReachTheProducersMemoryWithoutACopy) {
  Foreign Tensor(device(), {3}, {-4}, 9);
  Meter Used(device());
  Array A = fromDLPack(Tensor.lend());
  A += 100;
  EXPECT_EQ(Tensor.read(),
            (Integers{0, 101, 2, 3, 4, 105, 6, 7, 8, 109, 10, 11}));
  EXPECT_EQ(Used.getPeakAddedBytes(), 0);
}

TEST_P(DLPack, TwoImportsOfOneMemoryKnowThatTheyOverlap) {
  Foreign Tensor(device(), {11});
  Array Head = fromDLPack(Tensor.lend());
  Tensor.describe().byte_offset = 8;
  Array Tail = fromDLPack(Tensor.lendLegacy());
  Array Before = copy(Head);
  Tail.assign(Head);
  EXPECT_EQ(Tensor.read(), (Integers{0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
  EXPECT_EQ(integersOf(Before), (Integers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

TEST_P(DLPack, FlaggedAndSelfOverlappingTensorsAreReadOnly) {
  for (const Integers &Steps : {Integers{2, 1}, {0, 1}, {1, 1}}) {
    Foreign Tensor(device(), {2, 2}, Steps);
    Tensor.Versioned.flags = Steps[0] == 2 ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    Array A = fromDLPack(Tensor.lend());
    EXPECT_EQ(own(toDLPack(A))->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    EXPECT_THAT(toLegacyDLPack(A), failsWith("read-only"));
    EXPECT_THAT(A.assign(0), failsWith("read-only"));
  }
}

TEST_P(DLPack, BadTensorsAreRefusedAndDeletedAtOnce) {
  using Managed = DLManagedTensorVersioned;
  const std::pair<void (*)(Managed &, DLTensor &), const char *> Cases[] = {
      {[](Managed &M, DLTensor &) { M.version.major = 2; }, "DLPack 2.0"},
      {[](Managed &, DLTensor &T) { T.dtype.lanes = 4; }, "4 lanes"},
      {[](Managed &, DLTensor &T) { T.dtype = {kDLFloat8_e5m2, 8, 1}; },
       "type"},
      {[](Managed &, DLTensor &T) { T.device.device_type = kDLMetal; },
       "type 8"},
      {[](Managed &, DLTensor &T) { T.device.device_id = 99; }, "device 99"},
      {[](Managed &, DLTensor &T) { T.device.device_id = -1; }, "index -1"},
      {[](Managed &, DLTensor &T) { T.ndim = 33; }, "rank 33"},
      {[](Managed &, DLTensor &T) { T.ndim = -1; }, "rank -1"},
      {[](Managed &, DLTensor &T) { T.shape = nullptr; }, "shape is null"},
      {[](Managed &, DLTensor &T) { T.data = nullptr; }, "null data"},
      {[](Managed &, DLTensor &T) { T.shape[0] = -2; }, "negative"},
      {[](Managed &, DLTensor &T) { T.shape[0] = INT64_MAX; }, "overflows"},
      {[](Managed &, DLTensor &T) { T.strides[0] = INT64_MIN; }, "overflow"},
      {[](Managed &, DLTensor &T) { T.strides[0] = -(1LL << 58); }, "outside"},
      {[](Managed &, DLTensor &T) { T.byte_offset = -8; }, "outside"},
      {[](Managed &, DLTensor &T) { T.byte_offset = 4; }, "misaligned"}};
  for (auto [Spoil, Cause] : Cases) {
    Foreign Tensor(device(), {2, 3}, {3, 1});
    Spoil(Tensor.Versioned, Tensor.describe());
    EXPECT_THAT(fromDLPack(Tensor.lend()), failsWith("fromDLPack", Cause));
    EXPECT_EQ(Tensor.Deletions, 1) << Cause;
  }
  EXPECT_THAT(fromDLPack(static_cast<Managed *>(nullptr)), failsWith("null"));
  // The host cannot tell where an allocation ends.
  if (!isOn("host")) {
    Foreign TooLong(device(), {std::int64_t{1} << 40});
    EXPECT_THAT(fromDLPack(TooLong.lend()), failsWith("bytes were named"));
  }
}

TEST_P(DLPack, AStreamOfAnotherDeviceIsRefused) {
  for (const Device &Other : getAllDevices()) {
    if (Other == device())
      continue;
    Stream Wrong = valueOf(Other.createStream());
    Foreign Tensor(device(), {3});
    EXPECT_THAT(fromDLPack(Tensor.lend(), Wrong), failsWith("another device"));
    EXPECT_THAT(toDLPack(iota(3), Wrong), failsWith("another device"));
    // The tensor's device counts, not the current one.
    StreamScope Scope(Wrong);
    EXPECT_EQ(fromDLPack(Tensor.lend()).getDevice(), device());
  }
}

TEST_P(DLPack, UsesFollowTheProducerAndTheDeleterFollowsThem) {
  Foreign Tensor(device(), {12});
  // Loading a kernel may wait for every stream.
  ASSERT_OK(eval(-fromDLPack(Tensor.lend())));
  ASSERT_EQ(Tensor.awaitDeletions(), 1);
  Stream Producer = makeStream();
  Gate Held(Producer);
  Producer.thenFill(Tensor.Memory, 0x0101010101010101);
  Array Negated = stored(-fromDLPack(Tensor.lend(), Producer));
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(Tensor.Deletions, 1);
  Held.open();
  EXPECT_EQ(integersOf(Negated), Integers(12, -0x0101010101010101));
  EXPECT_EQ(Tensor.awaitDeletions(), 2);
}

TEST_P(DLPack, ADeleterMayDropAnArrayOrBeAbsent) {
  Foreign Tensor(device(), {3});
  Tensor.Held = iota(3);
  Array A = fromDLPack(Tensor.lend());
  ASSERT_OK(synchronize());
  A = {};
  EXPECT_EQ(Tensor.awaitDeletions(), 1);

  static DLManagedTensor Plain;
  Plain = {Tensor.describe(), nullptr, nullptr};
  EXPECT_TRUE(holds(fromDLPack(&Plain), 3, {0, 1, 2}));
}

TEST_P(DLPack, ExportDescribesAViewWithNegativeStrides) {
  Array A = iota({3, 4});
  auto Whole = own(toLegacyDLPack(A));
  auto Managed = own(toDLPack(transpose(flip(A, 1))));
  const DLTensor &Tensor = Managed->dl_tensor;
  EXPECT_EQ(Managed->version.major, 1);
  EXPECT_EQ(Managed->flags, 0);
  EXPECT_EQ(Integers(Tensor.shape, Tensor.shape + Tensor.ndim),
            (Integers{4, 3}));
  EXPECT_EQ(Integers(Tensor.strides, Tensor.strides + 2), (Integers{-1, 4}));
  EXPECT_EQ(Tensor.device.device_type,
            Foreign(device(), {}).describe().device.device_type);
  EXPECT_EQ(Tensor.device.device_id, device().getIndex());
  EXPECT_EQ(Tensor.byte_offset, isOn("OpenCL") ? 24 : 0);
  EXPECT_EQ(static_cast<char *>(Tensor.data) + Tensor.byte_offset,
            static_cast<char *>(Whole->dl_tensor.data) + 24);
  EXPECT_EQ(read(device(), Tensor, 2), (Integers{3, 4}));
  EXPECT_EQ(own(toDLPack(A(Slice(0, 0))))->dl_tensor.data, nullptr);
}

TEST_P(DLPack, TypesHaveDLPacksCodes) {
  for (auto [Type, Code] : {std::pair(DType::Bool, 6),
                            {DType::Int16, 0},
                            {DType::UInt64, 1},
                            {DType::Float16, 2},
                            {DType::BFloat16, 4},
                            {DType::Float32, 2},
                            {DType::Complex64, 5},
                            {DType::Complex128, 5}}) {
    Foreign Tensor(device(), {2});
    DLDataType Wanted = {static_cast<std::uint8_t>(Code),
                         static_cast<std::uint8_t>(8 * getByteCount(Type)), 1};
    Tensor.describe().dtype = Wanted;
    Array A = fromDLPack(Tensor.lend());
    EXPECT_EQ(A.getDType(), Type);
    auto Back = own(toDLPack(A));
    EXPECT_EQ(std::bit_cast<int>(Back->dl_tensor.dtype),
              std::bit_cast<int>(Wanted));
    EXPECT_EQ(Back->dl_tensor.data, Tensor.describe().data);
  }
}

TEST_P(DLPack, AnExportKeepsItsStorageUntilItIsDeleted) {
  Meter Used(device());
  auto Managed = own(toDLPack(-iota(3)));
  Array InItsPlace = iota(3);
  EXPECT_EQ(read(device(), Managed->dl_tensor, 3), (Integers{0, -1, -2}));
  std::thread([&] { Managed.reset(); }).join();
  EXPECT_EQ(Used.getAddedBytes(), 24);
}

TEST_P(DLPack, TheConsumerWaitsButTheHostDoesNot) {
  Array A = iota(12);
  ASSERT_OK(eval(-A));
  Foreign Copied(device(), {12});
  Stream Consumer = makeStream();
  Gate Held(stream());
  // Leaves queued work on the block that the export will get.
  ASSERT_OK(eval(-A));
  auto Managed = own(toDLPack(-A(Slice()), Consumer));
  Consumer.thenCopyD2D(reach(device(), Managed->dl_tensor, 12), Copied.Memory);
  Event Done = valueOf(device().createEvent());
  Consumer.thenRecord(Done);
  std::this_thread::sleep_for(50ms);
  EXPECT_FALSE(Done.isDone());
  Held.open();
  EXPECT_EQ(Copied.read()[11], -11);
}

TEST_P(DLPack, PendingValuesDoNotSeeTheConsumersWrites) {
  Array A = iota(3);
  Array Early = -A;
  auto Managed = own(toDLPack(A));
  auto Overwrite = [&](const Integers &Values) {
    return device().synchronousCopyH2D(Values,
                                       reach(device(), Managed->dl_tensor, 3));
  };
  ASSERT_OK(Overwrite({4, 5, 6}));
  Array Late = -A;
  ASSERT_OK(synchronize());
  ASSERT_OK(Overwrite({7, 8, 9}));
  EXPECT_TRUE(holds(Early, 3, {0, -1, -2}));
  EXPECT_TRUE(holds(Late, 3, {-4, -5, -6}));
  EXPECT_TRUE(holds(A, 3, {7, 8, 9}));
}

TEST_P(DLPack, AnExportComesBackAsTheSameStorage) {
  Array A = iota(3);
  Array Same = fromDLPack(valueOf(toDLPack(A)));
  Same += 100;
  EXPECT_TRUE(holds(A, 3, {100, 101, 102}));

  DLManagedTensor *Shortened = valueOf(toLegacyDLPack(A));
  Shortened->dl_tensor.shape[0] = 2;
  EXPECT_TRUE(holds(fromDLPack(Shortened), 2, {100, 101}));
}

TEST_P(DLPack, WrongDataIsNotExported) {
  EXPECT_THAT(toDLPack(reshape(iota(3), 2)), failsWith("reshape"));
  EXPECT_THAT(toDLPack(take(iota(3), asArray({77})), stream()),
              failsWith("77"));
}

} // namespace
} // namespace streamexecutor::test
