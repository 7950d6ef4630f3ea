/// \file
/// The fixture, and how the platform starts on drivers that are not usable.

#include "FakeDriverTest.h"

#include <cstdlib>

#include <dlfcn.h>

#include "Executor/Process.h"

namespace streamexecutor::test {

FakeDriver &fake() {
  static FakeDriver *Controls = [] {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
    setenv("SE_LIBRARY_PATH", SE_FAKE_DRIVER_FOLDER, 1);
    void *Library = dlopen(SE_FAKE_DRIVER_FOLDER "/libcuda.so.1", RTLD_NOW);
    if (!Library)
      dieIfError(make_error("no fake driver in " SE_FAKE_DRIVER_FOLDER));
    return reinterpret_cast<FakeDriver *(*)()>(
        dlsym(Library, "getFakeDriver"))();
  }();
  return *Controls;
}

void FakeDriverTest::TearDown() {
  // A release that was put off calls the driver from another thread.
  detail::waitForReleases();
  fake().NextResult.clear();
  for (std::size_t Index : {0, 1})
    EXPECT_OK(gpu(Index).trimMemory());
  EXPECT_THAT(std::exchange(fake().Violations, {}), testing::IsEmpty());
  EXPECT_THAT(fake().Live, testing::Each(testing::Pair(testing::_, 0)));
}

void FakeDriverTest::runAlone(const std::function<void()> &Body) {
  runInOwnProcess([&] {
    Body();
    detail::waitForReleases();
    EXPECT_THAT(fake().Violations, testing::IsEmpty());
  });
}

MultiKernelLoaderSpec FakeDriverTest::makeSpec(const char *Name,
                                               const char *Text) {
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory(Name, {{{7, 0}, Text}});
  return Spec;
}

namespace {

using testing::HasSubstr;

void expectNoDevices(const std::function<void()> &Arrange, const char *Reason) {
  runInOwnProcess([&] {
    Arrange();
    Platform *CUDA = valueOf(PlatformManager::getPlatformByName("cuda"));
    EXPECT_EQ(CUDA->getDeviceCount(), 0U);
    EXPECT_THAT(CUDA->getUnavailableReason(), HasSubstr(Reason));
    EXPECT_THAT(CUDA->getDevice(0), failsWith(Reason));
  });
}

/// Asks a loader that has not seen the fake.
bool isDriverInstalled() {
  return dlmopen(LM_ID_NEWLM, "libcuda.so.1", RTLD_LAZY) != nullptr;
}

TEST(Startup, WithoutADriver) {
  if (isDriverInstalled())
    GTEST_SKIP() << "this machine has a CUDA driver";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  expectNoDevices([] { unsetenv("SE_LIBRARY_PATH"); }, "libcuda.so.1");
}

TEST(Startup, WithTheToolkitsStub) {
  expectNoDevices([] { fake().IsStub = true; }, "stub");
}

TEST(Startup, WithoutAGPU) {
  expectNoDevices([] { fake().DeviceCount = 0; }, "no GPU");
}

TEST(Startup, WithADriverThatIsTooOld) {
  expectNoDevices([] { fake().Version = 11080; }, "supports CUDA 11.8");
}

TEST(Startup, WithADriverThatLacksAFunction) {
  expectNoDevices([] { fake().HiddenFunction = "cuMemAlloc"; }, "cuMemAlloc");
}

TEST(Startup, WithADriverThatFailsToStart) {
  expectNoDevices(
      [] { fake().NextResult["Init"] = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH; },
      "FAKE_803");
}

TEST(Startup, ABusyDeviceCanBeOpenedLater) {
  runInOwnProcess([] {
    fake().NextResult["DevicePrimaryCtxRetain"] = CUDA_ERROR_DEVICE_UNAVAILABLE;
    Platform *CUDA = valueOf(PlatformManager::getPlatformByName("cuda"));
    EXPECT_THAT(CUDA->getDevice(1), failsWith("device 1", "FAKE_46"));
    EXPECT_EQ(valueOf(CUDA->getDevice(1)).getName(), "Fake GPU 1");
  });
}

} // namespace
} // namespace streamexecutor::test
