/// \file
/// Living beside the CUDA runtime, and beside other contexts.

#include <array>
#include <thread>

#include <cuda_runtime_api.h>

#include "GPUTest.h"
#include "cuda/CUDADriver.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#define ASSERT_CUDA(Call) ASSERT_EQ(static_cast<int>(Call), 0)

namespace streamexecutor::test {
namespace {

using Interop = GPUTest;
using testing::Each;

const detail::CUDADriver &driver() { return *valueOf(detail::getCUDADriver()); }

TEST_F(Interop, TheContextIsTheRuntimes) {
  std::thread([] {
    CUcontext Current = nullptr;
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_CUDA(driver().CtxGetCurrent(&Current));
    EXPECT_EQ(valueOf(cuda::getNativeContext(gpu())), Current);
  }).join();
  CUdevice First = -1;
  ASSERT_CUDA(driver().DeviceGet(&First, 0));
  EXPECT_EQ(valueOf(cuda::getNativeDevice(gpu())), First);
}

TEST_F(Interop, AnotherContextStaysCurrent) {
  void *Create = nullptr;
  void *Destroy = nullptr;
  ASSERT_CUDA(
      driver().GetProcAddress("cuCtxCreate", &Create, 3020, 0, nullptr));
  ASSERT_CUDA(
      driver().GetProcAddress("cuCtxDestroy", &Destroy, 4000, 0, nullptr));
  CUcontext Other = nullptr;
  CUstream Foreign = nullptr;
  ASSERT_CUDA(reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
      Create)(&Other, 0, valueOf(cuda::getNativeDevice(gpu()))));
  ASSERT_CUDA(driver().StreamCreateWithPriority(&Foreign, 0, 0));
  EXPECT_THAT(cuda::adoptStream(gpu(), Foreign), failsWith("primary context"));

  Ints Data = upload(countFrom(0, 31));
  EXPECT_OK(valueOf(gpu().createStream())
                .thenLaunch(31, 1, valueOf(load<AddTo>("addTo")), Data, 1, 31)
                .blockHostUntilDone());
  EXPECT_EQ(download(Data), countFrom(1, 31));

  CUcontext Current = nullptr;
  ASSERT_CUDA(driver().CtxGetCurrent(&Current));
  EXPECT_EQ(Current, Other);
  ASSERT_CUDA(reinterpret_cast<PFN_cuCtxDestroy_v4000>(Destroy)(Other));
}

TEST_F(Interop, StreamsAreNonBlockingAndHavePriorities) {
  int Lowest = 0;
  int Highest = 0;
  ASSERT_CUDA(cudaDeviceGetStreamPriorityRange(&Lowest, &Highest));
  EXPECT_EQ(gpu().getDescription().MaxStreamPriority, Lowest - Highest);
  for (auto [Asked, Wanted] :
       {std::pair{0, Lowest}, std::pair{1000, Highest}}) {
    Stream S = valueOf(gpu().createStream({.Priority = Asked}));
    int Priority = 0;
    unsigned Flags = 0;
    CUstream Native = valueOf(cuda::getNativeStream(S));
    ASSERT_CUDA(cudaStreamGetPriority(Native, &Priority));
    ASSERT_CUDA(cudaStreamGetFlags(Native, &Flags));
    EXPECT_EQ(Priority, Wanted);
    EXPECT_EQ(Flags, unsigned{cudaStreamNonBlocking});
  }
}

TEST_F(Interop, ExposedObjectsWorkInNativeCalls) {
  Ints Data = upload(std::vector<int>(64, 1));
  AddTo Add = valueOf(load<AddTo>("addTo"));
  Stream S = valueOf(gpu().createStream());
  Event Done = valueOf(gpu().createEvent());
  CUstream Native = valueOf(cuda::getNativeStream(S));
  int *Half = valueOf(cuda::getDevicePointer(Data.asSlice().slice(32)));

  int Amount = 9;
  int Count = 32;
  std::array<void *, 3> Arguments = {&Half, &Amount, &Count};
  ASSERT_CUDA(cudaMemsetAsync(Half, 0, 32 * sizeof(int), Native));
  ASSERT_CUDA(driver().LaunchKernel(valueOf(cuda::getNativeFunction(Add)), 1, 1,
                                    1, 32, 1, 1, 0, Native, Arguments.data(),
                                    nullptr));
  ASSERT_CUDA(cudaEventRecord(valueOf(cuda::getNativeEvent(Done)), Native));
  EXPECT_OK(Done.blockHostUntilDone());
  EXPECT_THAT(download(Data.asSlice().slice(0, 32)), Each(1));
  EXPECT_THAT(download(Data.asSlice().slice(32)), Each(9));
}

TEST_F(Interop, AdoptedObjectsWorkAndStayTheCallers) {
  cudaStream_t Created = nullptr;
  cudaEvent_t Cleared = nullptr;
  void *Raw = nullptr;
  ASSERT_CUDA(cudaStreamCreate(&Created));
  ASSERT_CUDA(cudaEventCreate(&Cleared));
  ASSERT_CUDA(cudaMalloc(&Raw, 31 * sizeof(int)));
  AddTo Add = valueOf(load<AddTo>("addTo"));

  for (cudaStream_t Native : {Created, cudaStream_t{}, cudaStreamLegacy}) {
    ASSERT_CUDA(cudaMemsetAsync(Raw, 0, 31 * sizeof(int), Created));
    ASSERT_CUDA(cudaEventRecord(Cleared, Created));
    Stream S = valueOf(cuda::adoptStream(gpu(), Native));
    Ints Data = valueOf(cuda::adoptMemory(gpu(), static_cast<int *>(Raw), 31));
    EXPECT_EQ(valueOf(cuda::getNativeStream(S)), Native);
    EXPECT_OK(S.thenWait(valueOf(cuda::adoptEvent(gpu(), Cleared)))
                  .thenLaunch(31, 1, Add, Data, 7, 31));

    std::vector<int> Result(31);
    ASSERT_CUDA(cudaMemcpyAsync(Result.data(), Raw, 31 * sizeof(int),
                                cudaMemcpyDeviceToHost, Native));
    ASSERT_CUDA(cudaStreamSynchronize(Native));
    EXPECT_THAT(Result, Each(7));
  }
  ASSERT_CUDA(cudaFree(Raw));
  ASSERT_CUDA(cudaEventDestroy(Cleared));
  ASSERT_CUDA(cudaStreamDestroy(Created));
}

TEST_F(Interop, AdoptedMemoryIsCheckedAndReleased) {
  void *Raw = nullptr;
  ASSERT_CUDA(cudaMalloc(&Raw, 256 * sizeof(int)));
  auto *First = static_cast<int *>(Raw);
  int OnHost = 0;
  int Releases = 0;
  auto Release = [&] { ++Releases; };
  EXPECT_THAT(cuda::adoptMemory(gpu(), First + 1, 256, Release),
              failsWith("1024 bytes", "1020"));
  EXPECT_THAT(cuda::adoptMemory(gpu(), &OnHost, 1, Release),
              failsWith("not to device"));
  EXPECT_EQ(Releases, 0);
  EXPECT_OK(cuda::adoptMemory(gpu(), First + 1, 255, Release));
  EXPECT_OK(gpu().trimMemory());
  EXPECT_EQ(Releases, 1);
  ASSERT_CUDA(cudaFree(Raw));
}

TEST_F(Interop, StreamOrderedAndManagedMemoryCanBeAdopted) {
  void *Pooled = nullptr;
  void *Managed = nullptr;
  ASSERT_CUDA(cudaMallocAsync(&Pooled, 31 * sizeof(int), nullptr));
  ASSERT_CUDA(cudaMallocManaged(&Managed, 31 * sizeof(int)));
  ASSERT_CUDA(cudaStreamSynchronize(nullptr));
  for (void *Raw : {Pooled, Managed}) {
    Ints Data = valueOf(cuda::adoptMemory(gpu(), static_cast<int *>(Raw), 31));
    EXPECT_OK(gpu().synchronousCopyH2D(countFrom(4, 31), Data));
    EXPECT_EQ(download(Data), countFrom(4, 31));
    ASSERT_CUDA(cudaFree(Raw));
  }
}

} // namespace
} // namespace streamexecutor::test
