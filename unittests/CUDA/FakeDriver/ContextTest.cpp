/// \file
/// Contexts, callbacks, faults and failing calls on the fake driver.

#include <thread>
#include <vector>

#include "FakeDriverTest.h"
#include "cuda/CUDADriver.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

namespace streamexecutor::test {
namespace {

using Context = FakeDriverTest;

CUcontext getCurrentContext() {
  CUcontext Current = nullptr;
  valueOf(detail::getCUDADriver())->CtxGetCurrent(&Current);
  return Current;
}

TEST_F(Context, AThreadKeepsItsChoiceOfDevice) {
  CUcontext First = valueOf(cuda::getNativeContext(gpu(0)));
  CUcontext Second = valueOf(cuda::getNativeContext(gpu(1)));
  std::thread([&] {
    EXPECT_OK(gpu(1).createEvent());
    EXPECT_EQ(getCurrentContext(), nullptr);

    EXPECT_OK(gpu(0).createEvent());
    EXPECT_EQ(getCurrentContext(), First);
    fake().Calls.clear();
    EXPECT_OK(gpu(0).createEvent());
    EXPECT_EQ(fake().Calls["CtxPushCurrent"], 0);

    valueOf(detail::getCUDADriver())->CtxPushCurrent(Second);
    fake().NextResult["EventCreate"] = CUDA_ERROR_UNKNOWN;
    EXPECT_THAT(gpu(0).createEvent(), failsWith("FAKE_999"));
    EXPECT_OK(gpu(0).createEvent());
    EXPECT_EQ(getCurrentContext(), Second);
  }).join();
}

TEST_F(Context, ACallbackNeverReachesTheDriver) {
  Stream S = valueOf(gpu().createStream());
  Stream Other = valueOf(gpu().createStream());
  Event Early = valueOf(gpu().createEvent());
  Scale Loaded = valueOf(load<Scale>("scale"));
  std::vector<int> Host(4);
  bool Ran = false;
  S.thenRecord(Early).thenCallback([&, Dropped = valueOf(gpu().createEvent())] {
    auto Refused = failsWith("inside a stream callback");
    EXPECT_THAT(gpu().createStream(), Refused);
    EXPECT_THAT(gpu(1).allocateManagedMemory<int>(1), Refused);
    EXPECT_THAT(gpu().registerHostMemory(Host), Refused);
    EXPECT_THAT(load<Scale>("scale"), Refused);
    EXPECT_THAT(Other.blockHostUntilDone(), Refused);
    EXPECT_FALSE(Early.isDone());
    Ran = true;
  });
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_TRUE(Ran);
  EXPECT_TRUE(Early.isDone());
  EXPECT_OK(Other.blockHostUntilDone());
}

TEST_F(Context, AFaultIsLatchedAndCallbacksStillRun) {
  for (bool DriverDropsCallbacks : {false, true})
    runAlone([&] {
      fake().FaultsDropCallbacks = DriverDropsCallbacks;
      auto Lost = failsWith("context is lost on device 0", "FAKE_700");
      auto Fault = valueOf(load<Kernel<>>("fault"));
      Stream S = valueOf(gpu().createStream());
      Event After = valueOf(gpu().createEvent());
      std::vector<int> Order;
      Gate Held(S);
      S.thenLaunch(1, 1, Fault).thenRecord(After);
      for (int I = 0; I < 3; ++I)
        S.thenCallback([&, I](const Error &Status) {
          EXPECT_THAT(Status, Lost);
          Order.push_back(I);
        });
      Held.open();
      EXPECT_THAT(S.blockHostUntilDone(), Lost);
      EXPECT_THAT(Order, testing::ElementsAre(0, 1, 2));

      EXPECT_TRUE(After.isDone());
      EXPECT_THAT(After.blockHostUntilDone(), Lost);
      EXPECT_THAT(S.takeError(), Lost);
      EXPECT_THAT(S.getStatus(), Lost);
      EXPECT_THAT(gpu().allocateDeviceMemory<int>(1), Lost);
      EXPECT_THAT(load<Scale>("scale"), Lost);
      EXPECT_OK(valueOf(gpu(1).createStream()).blockHostUntilDone());
    });
}

TEST_F(Context, APeersFaultFailsOnlyTheStreamsThatWaitedForIt) {
  runAlone([] {
    auto Fault = valueOf(load<Kernel<>>("fault", 1));
    Stream Faulty = valueOf(gpu(1).createStream());
    Stream Waiter = valueOf(gpu(0).createStream());
    Gate Held(Faulty);
    EXPECT_OK(Waiter.thenWait(Faulty.thenLaunch(1, 1, Fault)));
    Held.open();
    EXPECT_THAT(Waiter.blockHostUntilDone(), failsWith("lost on device 1"));
    consumeError(Faulty.takeError());
    consumeError(Waiter.takeError());
    EXPECT_OK(Waiter.blockHostUntilDone());
  });
}

/// Uses every kind of object, and gives the first error.
Error runEverything(const Device &GPU, const MultiKernelLoaderSpec &Spec) {
  try {
    std::vector<int> Host(64);
    auto Take = [](auto Result) {
      if (!Result)
        throw Result.takeError();
      return std::move(Result).get();
    };
    auto Registered = Take(GPU.registerHostMemory(Host));
    auto Managed = Take(GPU.allocateManagedMemory<int>(64));
    Ints Data = Take(GPU.allocateDeviceMemory<int>(64));
    Scale Loaded = Take(GPU.createKernel<Scale>(Spec));
    Event Start = Take(GPU.createEvent());
    Stream S = Take(GPU.createStream());
    S.thenRecord(Start)
        .thenWait(Start)
        .thenFill(Managed, 0x01020304)
        .thenCopyH2D(Registered, Data)
        .thenLaunch(Take(Loaded.suggestLaunchSize()).ThreadsPerBlock, 1, Loaded,
                    Data, 2)
        .thenCallback([] {});
    if (Error Failure = S.blockHostUntilDone())
      return Failure;
    return Start.getMillisecondsSince(Start).takeError();
  } catch (const Error &Failure) {
    return Failure;
  }
}

TEST_F(Context, AnyCallMayFailWithoutLastingHarm) {
  for (const char *Function : {"EventCreate",
                               "EventElapsedTime",
                               "EventRecord",
                               "FuncGetAttribute",
                               "FuncGetParamInfo",
                               "FuncSetAttribute",
                               "LaunchKernel",
                               "MemAlloc",
                               "MemAllocManaged",
                               "MemGetInfo",
                               "MemHostRegister",
                               "MemcpyAsync",
                               "MemsetD32Async",
                               "ModuleGetFunction",
                               "ModuleLoadDataEx",
                               "OccupancyMaxPotentialBlockSize",
                               "PointerGetAttributes",
                               "StreamAddCallback",
                               "StreamCreateWithPriority",
                               "StreamSynchronize",
                               "StreamWaitEvent"}) {
    SCOPED_TRACE(Function);
    ASSERT_OK(gpu().trimMemory());
    fake().NextResult[Function] = CUDA_ERROR_UNKNOWN;
    EXPECT_THAT(runEverything(gpu(), makeSpec("scale")), failsWith("FAKE_999"));
    EXPECT_OK(runEverything(gpu(), makeSpec("scale")));
  }
}

TEST_F(Context, InteropRefusesObjectsOfAnotherPlatform) {
  Device Host = getDevice("host");
  MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("f", [](const void **) {});
  auto Foreign = failsWith("another platform");
  EXPECT_THAT(cuda::getNativeDevice(Host), Foreign);
  EXPECT_THAT(cuda::getNativeContext(Host), Foreign);
  EXPECT_THAT(cuda::getNativeStream(valueOf(Host.createStream())), Foreign);
  EXPECT_THAT(cuda::getNativeEvent(valueOf(Host.createEvent())), Foreign);
  EXPECT_THAT(
      cuda::getNativeFunction(valueOf(Host.createKernel<Kernel<>>(Spec))),
      Foreign);
  EXPECT_THAT(
      cuda::getDevicePointer(valueOf(Host.allocateDeviceMemory<int>(1))),
      Foreign);
  EXPECT_THAT(cuda::adoptStream(Host, nullptr), Foreign);
  EXPECT_THAT(cuda::adoptEvent(Host, nullptr), Foreign);
  EXPECT_THAT(cuda::adoptMemory<int>(Host, nullptr, 0), Foreign);
}

TEST_F(Context, AdoptionChecksTheHandleAndLeavesItAlive) {
  Stream Owner = valueOf(gpu(1).createStream());
  Event Mark = valueOf(gpu(1).createEvent());
  CUstream Native = valueOf(cuda::getNativeStream(Owner));
  EXPECT_THAT(cuda::adoptStream(gpu(0), Native), failsWith("primary context"));
  EXPECT_THAT(cuda::adoptStream(gpu(0), CU_STREAM_PER_THREAD),
              failsWith("per-thread"));
  EXPECT_THAT(cuda::adoptEvent(gpu(0), nullptr), failsWith("null"));
  EXPECT_OK(cuda::adoptStream(gpu(1), Native));
  EXPECT_OK(cuda::adoptEvent(gpu(1), valueOf(cuda::getNativeEvent(Mark))));
  EXPECT_OK(Owner.thenRecord(Mark).blockHostUntilDone());
  EXPECT_EQ(fake().Calls["StreamDestroy"] + fake().Calls["EventDestroy"], 0);
}

} // namespace
} // namespace streamexecutor::test
