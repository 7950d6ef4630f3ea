#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "TestSupport.h"

namespace streamexecutor::test {
namespace {

template <typename T>
constexpr bool IsMoveOnly =
    std::is_nothrow_move_constructible_v<T> &&
    std::is_nothrow_move_assignable_v<T> && !std::is_copy_constructible_v<T> &&
    !std::is_copy_assignable_v<T>;

using Floats = GlobalDeviceMemory<float>;
using ConstFloats = GlobalDeviceMemory<const float>;

static_assert(IsMoveOnly<Floats> && IsMoveOnly<ManagedMemory<float>> &&
              IsMoveOnly<RegisteredHostMemory<float>> && IsMoveOnly<Stream> &&
              IsMoveOnly<Event> && IsMoveOnly<Kernel<int>>);
static_assert(std::is_trivially_copyable_v<Device>);
static_assert(std::is_same_v<GlobalDeviceMemory<int>::ElementTy, int>);
static_assert(std::is_same_v<GlobalDeviceMemorySlice<int>::ElementTy, int>);
static_assert(std::is_same_v<RegisteredHostMemory<int>::ElementTy, int>);
static_assert(std::is_same_v<RegisteredHostMemorySlice<int>::ElementTy, int>);
static_assert(std::is_same_v<SharedDeviceMemory<int>::ElementTy, int>);

// Views lose the right to write, and never gain it.
static_assert(std::is_convertible_v<MutableRegisteredHostMemorySlice<int>,
                                    RegisteredHostMemorySlice<int>>);
static_assert(!std::is_constructible_v<MutableRegisteredHostMemorySlice<int>,
                                       RegisteredHostMemorySlice<int>>);
static_assert(!std::is_constructible_v<MutableRegisteredHostMemorySlice<int>,
                                       const RegisteredHostMemory<int> &>);
static_assert(!std::is_constructible_v<GlobalDeviceMemorySlice<int>,
                                       GlobalDeviceMemorySlice<const int>>);

template <typename KernelT, typename... Arguments>
constexpr bool CanLaunch = requires(Stream S, KernelT K, Arguments... Values) {
  S.thenLaunch(1, 1, K, Values...);
};

static_assert(CanLaunch<Kernel<float, Floats>, int, Floats>);
static_assert(CanLaunch<Kernel<Floats>, GlobalDeviceMemorySlice<float>>);
static_assert(CanLaunch<Kernel<Floats>, ManagedMemory<float>>);
static_assert(CanLaunch<Kernel<ConstFloats>, Floats>);
static_assert(
    CanLaunch<Kernel<ConstFloats>, GlobalDeviceMemorySlice<const float>>);
static_assert(!CanLaunch<Kernel<Floats>, GlobalDeviceMemorySlice<const float>>);
static_assert(!CanLaunch<Kernel<float, Floats>, float>);
static_assert(!CanLaunch<Kernel<float>, float, float>);
static_assert(!CanLaunch<Kernel<float, Floats>, Floats, float>);
static_assert(!CanLaunch<Kernel<Floats>, GlobalDeviceMemory<int>>);
static_assert(!CanLaunch<Kernel<Floats>, float *>);
static_assert(!CanLaunch<Kernel<Floats>, RegisteredHostMemory<float>>);
static_assert(
    !CanLaunch<Kernel<SharedDeviceMemory<int>>, SharedDeviceMemory<float>>);

template <typename Range>
constexpr bool CanRegister =
    requires(Device D) { D.registerHostMemory(std::declval<Range>()); };
static_assert(CanRegister<std::vector<int> &> && CanRegister<std::span<int>>);
static_assert(!CanRegister<std::vector<int>>, "it would dangle");

static_assert(std::is_convertible_v<std::size_t, BlockDimensions>);
static_assert(!std::is_constructible_v<BlockDimensions, GridDimensions>);
static_assert(!std::is_constructible_v<BlockDimensions, double>);
static_assert(!std::is_constructible_v<GridDimensions, bool>);

TEST(Dimensions, DefaultToOneAndMixIntegerTypes) {
  auto List = [](GridDimensions Grid) {
    return std::vector<std::int64_t>{Grid.X, Grid.Y, Grid.Z};
  };
  EXPECT_THAT(List({}), testing::ElementsAre(1, 1, 1));
  EXPECT_THAT(List(7U), testing::ElementsAre(7, 1, 1));
  EXPECT_THAT(List({short{2}, 3UL}), testing::ElementsAre(2, 3, 1));
  EXPECT_THAT(List({-1, 1LL << 40, SIZE_MAX}),
              testing::ElementsAre(-1, 1LL << 40, INT64_MAX));
}

TEST(SharedMemory, CountsBytesWithoutWrapping) {
  using Shared = SharedDeviceMemory<double>;
  EXPECT_EQ(Shared::makeFromElementCount(3).getElementCount(), 3U);
  EXPECT_EQ(Shared::makeFromElementCount(3).getByteCount(), 24U);
  EXPECT_EQ(Shared::makeFromElementCount(SIZE_MAX / 4).getByteCount(),
            SIZE_MAX);
}

TEST(Slices, OfDeviceMemoryCompose) {
  auto Memory = valueOf(getDevice("host").allocateDeviceMemory<float>(10));
  EXPECT_EQ(Memory.getByteCount(), 40U);
  auto Part = Memory.asSlice().slice(1).drop_back(2).slice(2, 4);
  EXPECT_EQ(Part.getElementOffset(), 3U);
  EXPECT_EQ(Part.getElementCount(), 4U);
  EXPECT_EQ(Part.getByteCount(), 16U);
  EXPECT_EQ(&Part.getBaseMemory(), &Memory);
  EXPECT_EQ(Part.slice(4).getElementCount(), 0U);
  EXPECT_EQ(Part.slice(5).getElementCount(), 0U);
  EXPECT_EQ(Part.slice(1, 4).getElementCount(), 0U);
}

TEST(Slices, OfHostMemoryPointIntoIt) {
  std::vector<int> Host(10);
  auto Memory = valueOf(getDevice("host").registerHostMemory<int>(Host));
  EXPECT_EQ(Memory.getPointer(), Host.data());
  EXPECT_EQ(Memory.getElementCount(), 10U);
  RegisteredHostMemorySlice<int> Part =
      Memory.asSlice().slice(1).drop_back(2).slice(2, 4);
  EXPECT_EQ(Part.getPointer(), &Host[3]);
  EXPECT_EQ(Part.getElementCount(), 4U);
}

TEST(Specs, ChooseTheNewestPTXThatFits) {
  const char *Old = "old";
  const char *Middle = "middle";
  const char *New = "new";
  CUDAPTXInMemorySpec Spec("k",
                           {{{7, 5}, Middle}, {{10, 0}, New}, {{3, 5}, Old}});
  EXPECT_EQ(Spec.getKernelName(), "k");
  EXPECT_EQ(Spec.getCode(3, 0), nullptr);
  EXPECT_EQ(Spec.getCode(3, 5), Old);
  EXPECT_EQ(Spec.getCode(7, 2), Old);
  EXPECT_EQ(Spec.getCode(9, 0), Middle);
  EXPECT_EQ(Spec.getCode(12, 1), New);
  EXPECT_EQ(CUDAPTXInMemorySpec("k", {}).getCode(9, 0), nullptr);
}

TEST(Specs, HoldEachFormatAcrossAMove) {
  const char *PTX = "ptx";
  const char *Text = "text";
  int Fatbin = 0;
  int Cubin = 0;
  MultiKernelLoaderSpec First;
  EXPECT_EQ(First.getKernelName(), "");
  EXPECT_FALSE(First.hasCUDAPTXInMemory() || First.hasCUDAFatbinInMemory() ||
               First.hasCUDACubinInMemory() || First.hasCUDAFile() ||
               First.hasOpenCLTextInMemory() || First.hasOpenCLFile() ||
               First.hasHostFunction());
  First.addCUDAPTXInMemory("_Z1kv", {{{5, 0}, PTX}})
      .addCUDAFatbinInMemory("fat", &Fatbin)
      .addCUDACubinInMemory("cubin", &Cubin)
      .addCUDAFile("file", "k.ptx")
      .addOpenCLTextInMemory("replaced", "")
      .addOpenCLTextInMemory("k", Text)
      .addOpenCLFile("k", "k.cl")
      .addHostFunction("k", [](const void **) {});

  MultiKernelLoaderSpec Spec = std::move(First);
  EXPECT_EQ(Spec.getKernelName(), "_Z1kv");
  EXPECT_EQ(Spec.getCUDAPTXInMemory().getCode(5, 0), PTX);
  EXPECT_EQ(Spec.getCUDAFatbinInMemory().getBytes(), &Fatbin);
  EXPECT_EQ(Spec.getCUDACubinInMemory().getBytes(), &Cubin);
  EXPECT_EQ(Spec.getCUDAFile().getPath(), "k.ptx");
  EXPECT_EQ(Spec.getOpenCLTextInMemory().getText(), Text);
  EXPECT_EQ(Spec.getOpenCLTextInMemory().getKernelName(), "k");
  EXPECT_EQ(Spec.getOpenCLFile().getPath(), "k.cl");
  EXPECT_TRUE(Spec.hasHostFunction());
}

TEST(Specs, HoldOneHostFunctionAtATime) {
  MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("k", [](const void *const *) {});
  Spec.addHostFunction("k", [](const void *const *, const HostBlock &) {});
  EXPECT_TRUE(Spec.hasHostGridFunction());
  EXPECT_FALSE(Spec.getHostFunction());
  Spec.addHostFunction("k", [](const void *const *) {});
  EXPECT_FALSE(Spec.hasHostGridFunction());
  EXPECT_TRUE(Spec.getHostFunction());
}

TEST(Specs, EndTheProcessWhenAskedForWhatTheyLack) {
  EXPECT_DEATH(MultiKernelLoaderSpec().getCUDAPTXInMemory(), "PTX");
}

} // namespace
} // namespace streamexecutor::test
