/// \file
/// Choosing, loading, checking and launching code on the fake driver.

#include <array>
#include <cstdint>
#include <string>

#include "FakeDriverTest.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

namespace streamexecutor::test {
namespace {

using Loading = FakeDriverTest;
using absl::StatusCode;

/// A fatbin with no members.
constexpr std::array<std::uint32_t, 4> EmptyFatbin = {0xBA55ED50, 0x100001};

template <typename T> std::string bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(T)};
}

TEST_F(Loading, ACompilerFailureGivesItsLog) {
  EXPECT_THAT(gpu().createKernel<Scale>(makeSpec("scale", ".version 7 broken")),
              failsWith(StatusCode::kInvalidArgument, "fake compiler's log"));
}

TEST_F(Loading, FallsThroughToCodeThatFits) {
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAFatbinInMemory("other", EmptyFatbin.data())
      .addCUDAPTXInMemory("scale", {{{5, 0}, ".version 4 broken"},
                                    {{7, 0}, FakePTX},
                                    {{8, 6}, ".version 99"},
                                    {{8, 7}, ".version 8 broken"}});
  EXPECT_EQ(valueOf(gpu().createKernel<Scale>(Spec)).getName(), "scale");
  EXPECT_EQ(fake().Calls["ModuleLoadDataEx"], 3);
}

TEST_F(Loading, SaysWhyEachFormatDoesNotFit) {
  MultiKernelLoaderSpec Spec;
  EXPECT_THAT(gpu().createKernel<Scale>(Spec.addOpenCLTextInMemory("f", "")),
              failsWith("no code for CUDA"));
  Spec.addCUDAFatbinInMemory("f", EmptyFatbin.data())
      .addCUDAPTXInMemory("f", {{{9, 0}, FakePTX}});
  EXPECT_THAT(gpu().createKernel<Scale>(Spec),
              failsWith("Fake GPU 0", "sm_86", "the fatbin: a fake failure",
                        "the PTX: no text"));
}

TEST_F(Loading, BrokenCodeIsNotPassedOver) {
  EXPECT_THAT(gpu().createKernel<Scale>(
                  makeSpec("scale").addCUDACubinInMemory("scale", "junk")),
              failsWith("the cubin", "neither"));
  EXPECT_THAT(gpu().createKernel<Scale>(
                  MultiKernelLoaderSpec().addCUDAFile("scale", "absent.ptx")),
              failsWith("absent.ptx"));
  EXPECT_EQ(fake().Calls["ModuleLoadDataEx"], 0);
}

TEST_F(Loading, MistakesSayWhatWasFound) {
  using Swapped = Kernel<float, Ints>;
  using WithShared = Kernel<Ints, SharedDeviceMemory<float>>;
  EXPECT_THAT(load<Scale>("scael"), failsWith("'scael'", "fault, scale"));
  EXPECT_THAT(load<Swapped>("scale"),
              failsWith("has 2 parameters of 8, 4 bytes",
                        "Kernel<float, GlobalDeviceMemory<int>>",
                        "parameter 1 is declared as float"));
  EXPECT_THAT(load<WithShared>("scale"),
              failsWith("1 parameter of 8", "takes no parameter"));
}

TEST_F(Loading, AnOldDriverSkipsWhatItCannotTell) {
  runAlone([] {
    fake().Version = 12020;
    EXPECT_EQ(gpu().getDescription().DriverVersion, "12.2");
    EXPECT_OK(load<Kernel<double>>("scale"));
    EXPECT_THAT(load<Scale>("scael"), failsWith("named 'scael'; give"));
  });
}

TEST_F(Loading, EqualCodeSharesAModuleOnEachDevice) {
  std::uint64_t Before = gpu().getStatistics().KernelCompilations;
  std::string Copy = FakePTX;
  Scale First = valueOf(load<Scale>("scale"));
  auto Second =
      valueOf(gpu().createKernel<Kernel<>>(makeSpec("fault", Copy.c_str())));
  EXPECT_EQ(fake().Live["module"], 1);
  EXPECT_EQ(gpu().getStatistics().KernelCompilations, Before + 1);

  Scale Elsewhere = valueOf(load<Scale>("scale", 1));
  Copy += " .entry third";
  EXPECT_OK(gpu().createKernel<Kernel<>>(makeSpec("third", Copy.c_str())));
  EXPECT_EQ(fake().Calls["ModuleLoadDataEx"], 3);
  First = {};
  EXPECT_EQ(fake().Live["module"], 2);
}

TEST_F(Loading, SharedMemoryAddsUpAndTakesNoSlot) {
  using Shared = SharedDeviceMemory<int>;
  auto Mixed = valueOf(load<Kernel<Shared, Ints, Shared, float>>("scale"));
  Ints Data = valueOf(gpu().allocateDeviceMemory<int>(8));
  EXPECT_OK(valueOf(gpu().createStream())
                .thenLaunch(1, 1, Mixed, Shared::makeFromElementCount(20000),
                            Data.asSlice().slice(3),
                            Shared::makeFromElementCount(5), 1.5)
                .blockHostUntilDone());
  EXPECT_EQ(fake().LastSharedBytes, 80020U);
  EXPECT_THAT(
      fake().LastArguments,
      testing::ElementsAre(bytesOf(valueOf(cuda::getDevicePointer(Data)) + 3),
                           bytesOf(1.5F)));
}

} // namespace
} // namespace streamexecutor::test
