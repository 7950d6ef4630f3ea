#include <cstdlib>
#include <iostream>

#include "OpenCLTest.h"
#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

namespace streamexecutor::test {
namespace {

using detail::OpenCLAPI;
using testing::ElementsAre;

SE_TEST_ON_EVERY_OPENCL_DEVICE(OpenCLFaults);

constexpr auto OutOfMemory = absl::StatusCode::kResourceExhausted;
constexpr auto Refuse = [](auto...) -> cl_int {
  return CL_MEM_OBJECT_ALLOCATION_FAILURE;
};

TEST_P(OpenCLFaults, MoreThanOneBufferHoldsIsOutOfMemory) {
  auto Largest = detail::queryValue<cl_ulong>(
      cl().GetDeviceInfo, valueOf(opencl::getNativeDevice(device())),
      CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  EXPECT_THAT(device().allocateDeviceMemory<char>(Largest + 1),
              failsWith(OutOfMemory));
  EXPECT_THAT(device().allocateHostMemory<char>(Largest + 1),
              failsWith(OutOfMemory));
  EXPECT_THAT(download(upload({1})), ElementsAre(1));
}

TEST_P(OpenCLFaults, ALazyDriverRunsOutOfMemoryAtTheAllocation) {
  ASSERT_OK(device().trimMemory());
  {
    DriverOverride<&OpenCLAPI::EnqueueWriteBuffer> FirstUse(Refuse);
    EXPECT_THAT(device().allocateDeviceMemory<char>(8 << 20),
                failsWith(OutOfMemory));
  }
  EXPECT_OK(device().allocateDeviceMemory<char>(8 << 20));
}

TEST_P(OpenCLFaults, ManagedMemoryIsUnsupported) {
  EXPECT_THAT(device().allocateManagedMemory<int>(1),
              failsWith(absl::StatusCode::kUnimplemented, "managed"));
}

TEST_P(OpenCLFaults, AHeldCommandThatIsRefusedFailsItsStreamAndItsWaiters) {
  auto K = valueOf(compile<>("__kernel void k(void) {}"));
  Ints X = upload({1});
  Stream S = makeStream();
  Stream Waiter = makeStream();
  Error Seen;
  DriverOverride<&OpenCLAPI::EnqueueNDRangeKernel> Launch(Refuse);
  Gate Held(S);
  S.thenLaunch(1, 1, K).thenFill(X, 2).thenCallback(
      [&](const Error &E) { Seen = E; });
  Waiter.thenWait(S).thenFill(X, 3);
  EXPECT_OK(S);
  Held.open();

  auto IsTheRefusal = failsWith(OutOfMemory, "kernel 'k'");
  EXPECT_THAT(S.blockHostUntilDone(), IsTheRefusal);
  EXPECT_THAT(Waiter.blockHostUntilDone(), IsTheRefusal);
  EXPECT_THAT(Seen, IsTheRefusal);
  EXPECT_THAT(S.takeError(), IsTheRefusal);
  EXPECT_THAT(download(X), ElementsAre(1));
  ASSERT_OK(S.thenFill(X, 4).blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(4));
}

cl_int reportFailure(cl_event /*Event*/, cl_event_info /*Key*/,
                     std::size_t /*Size*/, void *Value,
                     std::size_t * /*Needed*/) {
  *static_cast<cl_int *>(Value) = CL_OUT_OF_RESOURCES;
  return CL_SUCCESS;
}

/// Lets `Fault` enqueue work that fails, prints how many calls then report the
/// loss, and ends the process.
[[noreturn]] void
loseContext(const Device &D,
            const std::function<void(Stream &, const Ints &)> &Fault) {
  Ints X = getOrDie(D.allocateDeviceMemory<int>(1));
  Event Done = getOrDie(D.createEvent());
  Stream S = getOrDie(D.createStream());
  Stream Other = getOrDie(D.createStream());
  Fault(S, X);
  Error Polled = S.getStatus();
  Error Seen;
  S.thenRecord(Done).thenCallback([&](const Error &E) { Seen = E; });
  Error Waited = S.blockHostUntilDone();
  consumeError(S.takeError());

  int Count = 0;
  for (const Error &E :
       {Polled, Waited, Seen, Done.blockHostUntilDone(),
        S.thenFill(X, 2).blockHostUntilDone(), Other.blockHostUntilDone(),
        D.createStream().takeError()})
    Count += testing::Value(E, failsWith("context is lost"));
  std::cerr << Count << " calls reported it\n";
  std::_Exit(EXIT_SUCCESS);
}

TEST_P(OpenCLFaults, ACommandThatFailsWhileRunningLosesTheContext) {
  std::optional<DriverOverride<&OpenCLAPI::GetEventInfo>> Status;
  auto Fault = [&](Stream &S, const Ints &X) {
    Status.emplace(reportFailure);
    S.thenFill(X, 1);
  };
  EXPECT_EXIT(loseContext(device(), Fault),
              testing::ExitedWithCode(EXIT_SUCCESS), "7 calls reported it");
}

TEST_P(OpenCLFaults, ANullPointerInAKernelLosesTheContext) {
  if (!device().getDescription().Vendor.starts_with("NVIDIA"))
    GTEST_SKIP() << "only NVIDIA's driver is known to contain this fault";
  auto K =
      valueOf(compile<Ints>("__kernel void k(__global int *X) { *X = 1; }"));
  Ints Null = upload({});
  auto Fault = [&](Stream &S, const Ints & /*X*/) {
    consumeError(S.thenLaunch(1, 1, K, Null).blockHostUntilDone());
  };
  EXPECT_EXIT(loseContext(device(), Fault),
              testing::ExitedWithCode(EXIT_SUCCESS), "7 calls reported it");
}

} // namespace
} // namespace streamexecutor::test
