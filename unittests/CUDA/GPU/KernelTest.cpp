/// \file
/// Loading and launching on a real GPU.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include <unistd.h>

#include "GPUTest.h"

namespace streamexecutor::test {
namespace {

using Spec = MultiKernelLoaderSpec;
using testing::ElementsAre;

/// A kernel `mark` that stores a number.
std::string makeMarkPTX(const char *Version, const char *Target, int Number) {
  return std::string(".version ") + Version + "\n.target " + Target + R"(
.address_size 64
.visible .entry mark(.param .u64 Out) {
  .reg .b64 %address;
  ld.param.u64 %address, [Out];
  st.u32 [%address], )" +
         std::to_string(Number) + ";\n  ret;\n}\n";
}

class Kernels : public GPUTest {
protected:
  void TearDown() override { std::filesystem::remove(Path); }

  /// The name says nothing of the format.
  std::string writeFile(std::string_view Content) const {
    std::ofstream(Path, std::ios::binary) << Content;
    return Path;
  }

  static void expectAdds(const Spec &Code) {
    AddTo Add = valueOf(gpu().createKernel<AddTo>(Code));
    Ints Data = upload(countFrom(0, 257));
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenLaunch(128, 3, Add, Data, 10, 257)
                  .blockHostUntilDone());
    EXPECT_EQ(download(Data), countFrom(10, 257));
  }

  static int runOnce(const Spec &Code) {
    auto Store = valueOf(gpu().createKernel<Kernel<Ints>>(Code));
    Ints Out = upload({0});
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenLaunch(1, 1, Store, Out)
                  .blockHostUntilDone());
    return download(Out)[0];
  }

  static bool isHopper() {
    return gpu().getDescription().ComputeCapabilityMajor == 9;
  }
  static const char *getForeignCubin() {
    return isHopper() ? TuringCubin : HopperCubin;
  }

  std::string Path =
      testing::TempDir() + "se-cuda-code-" + std::to_string(getpid());
};

TEST_F(Kernels, LoadFromAFatbin) {
  expectAdds(Spec().addCUDAFatbinInMemory("addTo", TestFatbin));
  expectAdds(
      Spec().addCUDAFile("addTo", writeFile({TestFatbin, TestFatbinSize})));
}

TEST_F(Kernels, LoadFromACubin) {
  if (!isHopper())
    GTEST_SKIP() << "the cubin is for compute capability 9.0";
  expectAdds(Spec().addCUDACubinInMemory("addTo", HopperCubin));
  expectAdds(
      Spec().addCUDAFile("addTo", writeFile({HopperCubin, HopperCubinSize})));
}

TEST_F(Kernels, LoadFromPTX) {
  expectAdds(Spec().addCUDAPTXInMemory("addTo", {{{7, 5}, TestPTX}}));
  expectAdds(Spec().addCUDAFile("addTo", writeFile(TestPTX)));
}

TEST_F(Kernels, LoadFromPTXSavedOnWindows) {
  std::string Text = "\xEF\xBB\xBF";
  for (char C : std::string_view(TestPTX))
    Text += C == '\n' ? "\r\n" : std::string(1, C);
  expectAdds(Spec().addCUDAFile("addTo", writeFile(Text)));
}

TEST_F(Kernels, LoadFromAnUnalignedImage) {
  std::string Shifted = "-" + std::string(TestFatbin, TestFatbinSize);
  expectAdds(Spec().addCUDAFatbinInMemory("addTo", &Shifted[1]));
}

TEST_F(Kernels, UseTheNewestPTXThatFits) {
  std::string Old = makeMarkPTX("4.3", "sm_20", 1);
  std::string Fitting = makeMarkPTX("6.0", "sm_50", 2);
  std::string Future = makeMarkPTX("99.0", "sm_50", 3);
  EXPECT_EQ(runOnce(Spec().addCUDAPTXInMemory("mark", {{{2, 0}, Old.c_str()}})),
            1);
  EXPECT_EQ(
      runOnce(Spec().addCUDAPTXInMemory("mark", {{{2, 0}, Old.c_str()},
                                                 {{99, 0}, Old.c_str()},
                                                 {{5, 0}, Fitting.c_str()},
                                                 {{5, 2}, Future.c_str()}})),
      2);
}

TEST_F(Kernels, PassOverCodeForAnotherGPU) {
  Spec Code;
  Code.addCUDACubinInMemory("addTo", getForeignCubin());
  EXPECT_THAT(gpu().createKernel<AddTo>(Code),
              failsWith("no code", "compute capability", "the cubin"));
  expectAdds(Code.addCUDAPTXInMemory("addTo", {{{7, 5}, TestPTX}}));
}

TEST_F(Kernels, BrokenPTXGivesTheCompilersLog) {
  std::string Text = makeMarkPTX("6.0", "sm_50", 1);
  Text.replace(Text.find("ret;"), 3, "frobnicate");
  EXPECT_THAT(gpu().createKernel<Kernel<Ints>>(
                  Spec().addCUDAPTXInMemory("mark", {{{5, 0}, Text.c_str()}})),
              failsWith("frobnicate", "line 8"));
  expectAdds(Spec().addCUDAFatbinInMemory("addTo", TestFatbin));
}

TEST_F(Kernels, ATruncatedFileIsNamed) {
  EXPECT_THAT(gpu().createKernel<AddTo>(Spec().addCUDAFile(
                  "addTo", writeFile({TestFatbin, TestFatbinSize / 2}))),
              failsWith(Path, "truncated"));
}

TEST_F(Kernels, AMissingNameListsTheOthers) {
  EXPECT_THAT(load<Kernel<Ints>>("mangled"),
              failsWith(absl::StatusCode::kNotFound, "'mangled'", "addTo",
                        "_ZN6shapes7mangledEPi"));
  EXPECT_EQ(runOnce(Spec().addCUDAFatbinInMemory("_ZN6shapes7mangledEPi",
                                                 TestFatbin)),
            42);
}

TEST_F(Kernels, AWrongSignatureIsRefused) {
  using TooFew = Kernel<Ints, int>;
  using TooWide = Kernel<Ints, double, int>;
  EXPECT_THAT(load<TooFew>("addTo"),
              failsWith("3 parameters of 8, 4, 4", "2 parameters of 8, 4"));
  EXPECT_THAT(load<TooWide>("addTo"), failsWith("parameter 2", "double"));
  EXPECT_THAT(load<Kernel<int>>("addTableToCounter"),
              failsWith("has no parameters"));
}

TEST_F(Kernels, TakeArgumentsOfMixedSizes) {
  struct Triple {
    double First;
    int Second;
    char Third;
  };
  auto Sum = valueOf(
      load<Kernel<char, double, short, Triple, GlobalDeviceMemory<double>>>(
          "sumMixed"));
  auto Out = valueOf(gpu().allocateDeviceMemory<double>(1));
  std::vector<double> Result(1);
  EXPECT_OK(valueOf(gpu().createStream())
                .thenLaunch(1, 1, Sum, 1, 0.5, 200, Triple{0.25, 3000, 40}, Out)
                .thenCopyD2H(Out, Result)
                .blockHostUntilDone());
  EXPECT_EQ(Result[0], 3241.75);
}

TEST_F(Kernels, MayUseAllSharedMemory) {
  using Shared = SharedDeviceMemory<int>;
  auto Reverse = valueOf(load<Kernel<Shared, Ints, int>>("reverse"));
  std::size_t Bytes = Reverse.getAttributes().MaxDynamicSharedBytes;
  EXPECT_EQ(Bytes, gpu().getDescription().MaxSharedBytesPerBlock);
  EXPECT_GT(Bytes, 48U << 10);

  int Count = static_cast<int>(Bytes / sizeof(int));
  std::vector<int> Values = countFrom(0, Count);
  Ints Data = upload(Values);
  Stream S = valueOf(gpu().createStream());
  S.thenLaunch(256, 1, Reverse, Shared::makeFromElementCount(Count + 1), Data,
               Count);
  EXPECT_THAT(S.takeError(), failsWith("shared"));
  S.thenLaunch(256, 1, Reverse, Shared::makeFromElementCount(Count), Data,
               Count);
  EXPECT_OK(S.blockHostUntilDone());
  std::ranges::reverse(Values);
  EXPECT_EQ(download(Data), Values);
}

TEST_F(Kernels, ReportTheirAttributes) {
  KernelAttributes Found =
      valueOf(load<Kernel<Ints>>("rotate")).getAttributes();
  EXPECT_EQ(Found.MaxThreadsPerBlock, 128);
  EXPECT_EQ(Found.StaticSharedBytes, 512U);
  EXPECT_EQ(Found.MaxDynamicSharedBytes,
            gpu().getDescription().MaxSharedBytesPerBlock - 512);
  EXPECT_GT(Found.RegistersPerThread, 0);
}

TEST_F(Kernels, OccupancyFollowsSharedMemory) {
  auto Rotate = valueOf(load<Kernel<Ints>>("rotate"));
  std::int64_t Units = gpu().getDescription().ComputeUnitCount;
  std::size_t Most = Rotate.getAttributes().MaxDynamicSharedBytes;
  LaunchSize Light = valueOf(Rotate.suggestLaunchSize());
  EXPECT_LE(Light.ThreadsPerBlock, 128);
  EXPECT_GT(Light.BlockCount, Units);
  EXPECT_EQ(valueOf(Rotate.suggestLaunchSize(Most)).BlockCount, Units);
  EXPECT_THAT(Rotate.suggestLaunchSize(Most + 1), failsWith("shared memory"));
}

TEST_F(Kernels, OfTheSameCodeShareGlobalsWhileTheyLive) {
  {
    std::string Copy(TestFatbin, TestFatbinSize);
    auto Bump = valueOf(gpu().createKernel<Kernel<>>(
        Spec().addCUDAFatbinInMemory("addTableToCounter", Copy.data())));
    std::ranges::fill(Copy, 0);
    AddTo Sibling = valueOf(load<AddTo>("addTo"));
    Ints Table = valueOf(Sibling.getGlobal<int>("Table"));
    EXPECT_THAT(download(Table), ElementsAre(1, 2, 3, 4));
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenFill(Table, 100)
                  .thenLaunch(1, 1, Bump)
                  .blockHostUntilDone());
    EXPECT_THAT(download(valueOf(Sibling.getGlobal<int>("Counter"))),
                ElementsAre(405));
    EXPECT_THAT(Bump.getGlobal<int>("Absent"), failsWith("'Absent'"));
  }
  ASSERT_OK(gpu().blockHostUntilDone());
  AddTo Fresh = valueOf(load<AddTo>("addTo"));
  EXPECT_THAT(download(valueOf(Fresh.getGlobal<int>("Counter"))),
              ElementsAre(5));
}

} // namespace
} // namespace streamexecutor::test
