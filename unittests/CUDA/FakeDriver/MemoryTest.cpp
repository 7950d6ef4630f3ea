/// \file
/// Allocations, registrations and copies on the fake driver.

#include <algorithm>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "FakeDriverTest.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

namespace streamexecutor::test {
namespace {

constexpr auto OutOfMemory = absl::StatusCode::kResourceExhausted;
constexpr std::size_t Quarter = FakeDriver::MemoryBytes / 4;

class Memory : public FakeDriverTest {
protected:
  static std::vector<int> countTo(std::size_t Count) {
    std::vector<int> Values(Count);
    std::iota(Values.begin(), Values.end(), 1);
    return Values;
  }

  /// Copies 257 numbers from device 0 to device 1.
  static void expectCopyAcross() {
    Ints From = valueOf(gpu(0).allocateDeviceMemory<int>(257));
    Ints To = valueOf(gpu(1).allocateDeviceMemory<int>(257));
    std::vector<int> Result(257);
    EXPECT_OK(valueOf(gpu(0).createStream())
                  .thenCopyH2D(countTo(257), From)
                  .blockHostUntilDone());
    fake().Calls.clear();
    EXPECT_OK(valueOf(gpu(1).createStream())
                  .thenCopyD2D(From, To)
                  .blockHostUntilDone());
    EXPECT_EQ(fake().Calls["MemcpyAsync"], fake().ArePeers ? 1 : 2);
    EXPECT_OK(valueOf(gpu(1).createStream())
                  .thenCopyD2H(To, Result)
                  .blockHostUntilDone());
    EXPECT_EQ(Result, countTo(257));
  }
};

TEST_F(Memory, RunningOutLeavesTheDeviceUsable) {
  EXPECT_THAT(gpu().allocateHostMemory<char>(5 * Quarter),
              failsWith(OutOfMemory));
  auto Most = valueOf(gpu().allocateDeviceMemory<char>(3 * Quarter));
  gpu().setMemoryLimit(8 * Quarter);
  EXPECT_THAT(gpu().allocateDeviceMemory<char>(2 * Quarter),
              failsWith(OutOfMemory));
  gpu().setMemoryLimit(4 * Quarter);
  Most = {};
  EXPECT_OK(gpu().allocateDeviceMemory<char>(2 * Quarter));
}

TEST_F(Memory, ManagedMemoryNeverExceedsWhatIsFree) {
  auto Plain = valueOf(gpu().allocateDeviceMemory<char>(Quarter));
  EXPECT_THAT(gpu().allocateManagedMemory<char>(3 * Quarter + 1),
              failsWith(OutOfMemory, "managed"));
  auto First = valueOf(gpu().allocateManagedMemory<char>(2 * Quarter));
  EXPECT_THAT(gpu().allocateManagedMemory<char>(2 * Quarter),
              failsWith(OutOfMemory, "134217728 are promised"));
  EXPECT_EQ(fake().Calls["MemAllocManaged"], 1);

  First = {};
  fake().NextResult["MemAllocManaged"] = CUDA_ERROR_UNKNOWN;
  EXPECT_THAT(gpu().allocateManagedMemory<char>(Quarter),
              failsWith("FAKE_999"));
  EXPECT_OK(gpu().allocateManagedMemory<char>(3 * Quarter));
}

TEST_F(Memory, RandomOverlappingRegistrationsAllCopy) {
  constexpr std::size_t Count = 200;
  std::vector<int> Host = countTo(Count);
  std::vector<RegisteredHostMemory<int>> Held(6);
  Ints Data = valueOf(gpu().allocateDeviceMemory<int>(Count));
  Stream S = valueOf(gpu().createStream());
  std::mt19937 Random(7);
  for (int Step = 0; Step < 300; ++Step) {
    std::size_t Start = Random() % Count;
    std::size_t Size = 1 + Random() % std::min<std::size_t>(60, Count - Start);
    Held[Random() % Held.size()] = valueOf(
        gpu(Step % 2).registerHostMemory(std::span(Host).subspan(Start, Size)));

    Start = Random() % Count;
    Size = Count - Start;
    auto Source =
        valueOf(gpu().registerHostMemory(std::span(Host).subspan(Start)));
    std::vector<int> Result(Size);
    ASSERT_OK(
        S.thenCopyH2D(Source, Data, Size).thenCopyD2H(Data, Result, Size));
    ASSERT_TRUE(std::ranges::equal(Result, Source)) << "step " << Step;
  }
}

TEST_F(Memory, AFailedRegistrationKeepsTheOthers) {
  std::vector<int> Host(100);
  auto Front = valueOf(gpu().registerHostMemory(std::span(Host).first(50)));
  fake().NextResult["MemHostRegister"] = CUDA_ERROR_OUT_OF_MEMORY;
  EXPECT_THAT(gpu().registerHostMemory(Host),
              failsWith(OutOfMemory, "page-lock 200 bytes"));
  EXPECT_EQ(fake().Live["registration"], 1);
}

TEST_F(Memory, BoxesUseAsFewCallsAsThePitchAllows) {
  struct Case {
    CopyRegion::Pitch Pitch;
    const char *Function;
    int Calls;
  };
  for (auto [Pitch, Function, Calls] :
       {Case{{8, 32}, "Memcpy3DAsync", 1}, Case{{8, 2048}, "Memcpy2DAsync", 2},
        Case{{1025, 4100}, "MemcpyAsync", 6}}) {
    std::vector<int> Host = countTo(10000);
    auto Source = valueOf(gpu().registerHostMemory(Host));
    Ints Packed = valueOf(gpu().allocateDeviceMemory<int>(5 * 3 * 2));
    fake().Calls.clear();
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenCopyH2D(Source, Packed, CopyRegion{5, 3, 2, Pitch})
                  .blockHostUntilDone());
    EXPECT_EQ(fake().Calls[Function], Calls) << Function;

    std::vector<int> Result(30);
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenCopyD2H(Packed, Result)
                  .blockHostUntilDone());
    for (std::size_t I = 0; I < Result.size(); ++I)
      ASSERT_EQ(Result[I],
                Host[I / 15 * Pitch.Plane + I / 5 % 3 * Pitch.Row + I % 5]);
  }
}

TEST_F(Memory, PeersCopyDirectly) { expectCopyAcross(); }

TEST_F(Memory, OtherDevicesCopyThroughTheHost) {
  runAlone([] {
    fake().ArePeers = false;
    expectCopyAcross();
  });
}

TEST_F(Memory, AdoptionChecksThePointer) {
  Ints Data = valueOf(gpu(1).allocateDeviceMemory<int>(8));
  int *Pointer = valueOf(cuda::getDevicePointer(Data));
  auto *Odd = reinterpret_cast<int *>(reinterpret_cast<char *>(Pointer) + 1);
  EXPECT_OK(cuda::adoptMemory(gpu(1), Pointer, 8));
  EXPECT_OK(cuda::adoptMemory<int>(gpu(1), nullptr, 0));
  EXPECT_THAT(cuda::adoptMemory(gpu(0), Pointer, 8),
              failsWith("on CUDA device 1"));
  EXPECT_THAT(cuda::adoptMemory(gpu(1), Pointer, Quarter), failsWith("ends"));
  EXPECT_THAT(cuda::adoptMemory(gpu(1), Pointer, SIZE_MAX),
              failsWith("overflow"));
  EXPECT_THAT(cuda::adoptMemory(gpu(1), Odd, 1), failsWith("aligned"));
  EXPECT_THAT(gpu(1).registerHostMemory(std::span(Pointer, 8)),
              failsWith("device memory"));
}

} // namespace
} // namespace streamexecutor::test
