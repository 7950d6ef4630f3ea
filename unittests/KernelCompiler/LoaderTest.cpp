/// \file
/// Generated types, and arguments' way through them to the kernels.

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "CUDATypes.se.h"
#include "Common/TestSupport.h"
#include "OpenCLTypes.se.h"
#include "ToolkitUser.se.h"

namespace streamexecutor {
namespace {

using namespace app::kernels;
using test::failsWith;
using test::valueOf;
using testing::ElementsAre;
template <typename T> using Global = GlobalDeviceMemory<T>;

static_assert(std::is_same_v<CopyScalarsKernel,
                             Kernel<bool, std::uint16_t, Plain, outer::Mode,
                                    Half, BFloat16, Global<double>>>);
static_assert(
    std::is_same_v<TakePointersKernel, Kernel<Global<float *const>,
                                              Global<const std::array<int, 3>>,
                                              Global<long long>>>);
static_assert(std::is_same_v<FillShortsKernel, Kernel<Global<short>>>);
static_assert(std::is_same_v<SwapPairsKernel,
                             Kernel<Global<int>, SharedDeviceMemory<int>>>);
static_assert(
    std::is_same_v<SumBlockKernel, Kernel<Global<const int>, Global<int>,
                                          SharedDeviceMemory<int>>>);
static_assert(std::is_same_v<decltype(outer::Node::Next), const outer::Node *>);
static_assert(sizeof(float3) == 16 && sizeof(Packed) == 6 && Low == -1);

template <typename KernelT, typename... Arguments>
constexpr bool Launches = requires(Stream S, KernelT K, Arguments... Given) {
  S.thenLaunch(1, 1, K, Given...);
};
static_assert(Launches<SameKernel, Global<int>>);
static_assert(!Launches<SameKernel, Global<float>>);
static_assert(!Launches<SameKernel, Global<const int>>);
static_assert(!Launches<SameKernel, int *>);
static_assert(!Launches<SameKernel>);
static_assert(!Launches<SwapPairsKernel, Global<int>>);
static_assert(Launches<CopyWordKernel, Global<const int>, Global<float>>);
static_assert(!Launches<CopyWordKernel, Global<int>, Global<const float>>);

// This file's initialisers run before those of the generated ones.
const bool HadCodeBeforeMain = CopyVectorsLoaderSpec.hasOpenCLTextInMemory();

class Loader : public test::DeviceTest {
protected:
  template <typename T> Global<T> upload(const std::vector<T> &Values) {
    auto Memory = valueOf(device().allocateDeviceMemory<T>(Values.size()));
    test::endTestIfError(device().synchronousCopyH2D(Values, Memory));
    return Memory;
  }

  template <typename T> std::vector<T> download(const Global<T> &Memory) {
    std::vector<T> Values(Memory.getElementCount());
    test::endTestIfError(device().synchronousCopyD2H(Memory, Values));
    return Values;
  }

  template <typename KernelT, typename... Arguments>
  void launch(const MultiKernelLoaderSpec &Spec, int Threads,
              const Arguments &...Given) {
    auto Loaded = valueOf(device().createKernel<KernelT>(Spec));
    test::endTestIfError(valueOf(device().createStream())
                             .thenLaunch(Threads, 1, Loaded, Given...)
                             .blockHostUntilDone());
  }
};
SE_TEST_ON_EVERY_DEVICE(Loader);

class CUDALoader : public Loader {
protected:
  void SetUp() override {
    Loader::SetUp();
    if (hasDevice() && isOn("CUDA") && !SameLoaderSpec.hasCUDAPTXInMemory() &&
        !SameLoaderSpec.hasCUDAFatbinInMemory())
      test::skipUnlessRequired("CUDA", "the build found no CUDA toolkit");
  }
};

std::vector<test::DeviceSlot> getSlotsForCUDASources() {
  std::vector<test::DeviceSlot> Slots = test::getDeviceSlots();
  std::erase_if(Slots, [](const test::DeviceSlot &Slot) {
    return Slot.PlatformName == "OpenCL";
  });
  return Slots;
}
INSTANTIATE_TEST_SUITE_P(, CUDALoader,
                         testing::ValuesIn(getSlotsForCUDASources()),
                         testing::PrintToStringParamName());

TEST(GeneratedSpec, IsReadyDuringStaticInitialisation) {
  EXPECT_TRUE(HadCodeBeforeMain);
}

TEST(GeneratedSpec, KeepsTheSourcesBytes) {
  EXPECT_THAT(
      CopyVectorsLoaderSpec.getOpenCLTextInMemory().getText(),
      testing::HasSubstr(")\" )se\" \"\\\" ?\?/ ?\?= \\0 caf\xC3\xA9\n"));
}

TEST(GeneratedSpec, SaysWhyTheHostCannotLoadIt) {
  Device Host = test::getDevice("host");
  EXPECT_THAT(Host.createKernel<SumBlockKernel>(SumBlockLoaderSpec),
              failsWith("cooperative_groups.h"));
  EXPECT_THAT(Host.createKernel<StoreRankKernel>(StoreRankLoaderSpec),
              failsWith("cooperative_groups.h"));
}

TEST_P(CUDALoader, PassesScalars) {
  auto Out = upload(std::vector<double>(7));
  launch<CopyScalarsKernel>(CopyScalarsLoaderSpec, 1, true, 65535, Low,
                            outer::Mode::On, Half(1.5F), BFloat16(-3.0F), Out);
  EXPECT_THAT(download(Out), ElementsAre(1, 65535, -1, 200, 1.5, -3, 42));
}

TEST_P(CUDALoader, PassesStructs) {
  std::vector<Particle> Many(2);
  Many[0].Position.w = 4;
  Many[1].Range.Ends[1][2] = -9;
  Many[1].Serial = 1L << 40;
  outer::Node Node{};
  Node.Weight = 0.5;
  Node.Whole = 100;
  Node.Late = 20;
  auto Out = upload(std::vector<double>(6));
  launch<CopyStructsKernel>(CopyStructsLoaderSpec, 1, Many[0], upload(Many),
                            outer::Triple{{1, 2, 3}}, Node, Packed{1, 123456},
                            Out);
  EXPECT_THAT(download(Out), ElementsAre(4, -9, 1L << 40, 3, 120.5, 123456));
}

TEST_P(CUDALoader, PassesAnyMemoryToAVoidPointer) {
  auto From = upload<int>({5, 6, 7});
  auto To = upload<int>({0, 0});
  launch<CopyWordKernel>(CopyWordLoaderSpec, 1, From.asSlice().slice(2),
                         To.asSlice().slice(1));
  EXPECT_THAT(download(To), ElementsAre(0, 7));
}

TEST_P(CUDALoader, FindsEachKernelByItsName) {
  auto Shorts = upload<short>({0});
  launch<FillShortsKernel>(FillShortsLoaderSpec, 1, Shorts);
  EXPECT_THAT(download(Shorts), ElementsAre(3));

  auto Out = upload<int>({0, 0, 0});
  launch<OuterSameKernel>(OuterSameLoaderSpec, 1, Out);
  launch<SameKernel>(SameLoaderSpec, 1, Out.asSlice().slice(1));
  launch<SparedKernel>(SparedLoaderSpec, 1, Out.asSlice().slice(2));
  EXPECT_THAT(download(Out), ElementsAre(1, 2, -1));
}

TEST_P(CUDALoader, GivesSharedMemoryToHelpers) {
  auto Values = upload<int>({1, 2, 3, 4});
  launch<SwapPairsKernel>(SwapPairsLoaderSpec, 4, Values,
                          SharedDeviceMemory<int>::makeFromElementCount(4));
  EXPECT_THAT(download(Values), ElementsAre(2, 1, 4, 3));
}

TEST_P(Loader, PassesOpenCLTypes) {
  uchar16 Sixteen{};
  Sixteen.sf = 250;
  Particle One{};
  One.Serial = -77;
  auto Table = upload<unsigned>({10, 11});
  auto Out = upload(std::vector<float>(9));
  launch<CopyVectorsKernel>(
      CopyVectorsLoaderSpec, 1, float3{1, 2, 3}, Sixteen, One,
      upload<float3>({{4, 5, 6}, {7, 8, 9}}), Table, Right, Keyworded{30},
      upload<Half>({Half(1.0F), Half(0.25F)}), Table,
      SharedDeviceMemory<int2>::makeFromElementCount(1), Out);
  EXPECT_THAT(download(Out), ElementsAre(3, 250, -77, 7, 11, 35, 0.25, 10, 42));
}

} // namespace
} // namespace streamexecutor
