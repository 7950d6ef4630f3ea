/// \file
/// Enough of CUDA's runtime API for a file's host code to parse. That code is
/// never compiled, so a function takes any arguments, and a constant has a
/// value only where a program might depend on it.

#pragma once
#pragma clang system_header

enum cudaError {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInitializationError,
  cudaErrorCudartUnloading,
  cudaErrorInvalidConfiguration,
  cudaErrorInvalidDevice,
  cudaErrorInvalidDeviceFunction,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorNotReady,
  cudaErrorIllegalAddress,
  cudaErrorLaunchOutOfResources,
  cudaErrorLaunchFailure,
  cudaErrorPeerAccessAlreadyEnabled,
  cudaErrorAssert,
  cudaErrorNotSupported,
  cudaErrorUnknown
};
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaLimit {
  cudaLimitStackSize,
  cudaLimitPrintfFifoSize,
  cudaLimitMallocHeapSize
};
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed
};
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrWarpSize,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrClockRate,
  cudaDevAttrMemoryClockRate,
  cudaDevAttrGlobalMemoryBusWidth,
  cudaDevAttrL2CacheSize,
  cudaDevAttrCooperativeLaunch
};
enum : unsigned {
  cudaStreamDefault,
  cudaStreamNonBlocking,
  cudaEventDefault,
  cudaEventBlockingSync,
  cudaEventDisableTiming,
  cudaHostAllocDefault,
  cudaHostAllocPortable,
  cudaHostAllocMapped,
  cudaHostAllocWriteCombined,
  cudaHostRegisterDefault,
  cudaHostRegisterPortable,
  cudaHostRegisterMapped,
  cudaMemAttachGlobal,
  cudaMemAttachHost,
  cudaDeviceMapHost,
  cudaDeviceScheduleBlockingSync,
  cudaCpuDeviceId
};

using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;
using cudaGraph_t = struct CUgraph_st *;
using cudaGraphExec_t = struct CUgraphExec_st *;
using cudaArray_t = struct cudaArray *;
using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock,
      sharedMemPerBlockOptin, sharedMemPerMultiprocessor, memPitch,
      textureAlignment;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock,
      regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsPerMultiProcessor,
      maxBlocksPerMultiProcessor, maxThreadsDim[3], maxGridSize[3], clockRate,
      memoryClockRate, memoryBusWidth, l2CacheSize, integrated,
      canMapHostMemory, concurrentKernels, asyncEngineCount, unifiedAddressing,
      managedMemory, cooperativeLaunch, ECCEnabled, pciBusID, pciDeviceID,
      pciDomainID;
};
struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion,
      maxDynamicSharedSizeBytes;
};

const char *cudaGetErrorString(cudaError_t);
const char *cudaGetErrorName(cudaError_t);

using __se_call = cudaError_t(...);
__se_call cudaGetLastError, cudaPeekAtLastError, cudaGetDevice, cudaSetDevice,
    cudaSetDeviceFlags, cudaGetDeviceCount, cudaGetDeviceProperties,
    cudaDeviceGetAttribute, cudaDeviceSynchronize, cudaDeviceReset,
    cudaDeviceSetLimit, cudaDeviceGetLimit, cudaDeviceSetCacheConfig,
    cudaDeviceCanAccessPeer, cudaDeviceEnablePeerAccess, cudaDriverGetVersion,
    cudaRuntimeGetVersion, cudaMemGetInfo, cudaMalloc, cudaMallocAsync,
    cudaMallocHost, cudaMallocManaged, cudaMallocPitch, cudaHostAlloc,
    cudaHostRegister, cudaHostUnregister, cudaHostGetDevicePointer, cudaFree,
    cudaFreeAsync, cudaFreeHost, cudaMemcpy, cudaMemcpyAsync, cudaMemcpy2D,
    cudaMemcpy2DAsync, cudaMemcpyPeer, cudaMemcpyPeerAsync, cudaMemcpyToSymbol,
    cudaMemcpyToSymbolAsync, cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
    cudaGetSymbolAddress, cudaMemset, cudaMemsetAsync, cudaMemset2D,
    cudaMemPrefetchAsync, cudaStreamCreate, cudaStreamCreateWithFlags,
    cudaStreamCreateWithPriority, cudaStreamDestroy, cudaStreamSynchronize,
    cudaStreamQuery, cudaStreamWaitEvent, cudaStreamAddCallback,
    cudaStreamBeginCapture, cudaStreamEndCapture, cudaGraphInstantiate,
    cudaGraphLaunch, cudaGraphDestroy, cudaGraphExecDestroy, cudaEventCreate,
    cudaEventCreateWithFlags, cudaEventDestroy, cudaEventRecord, cudaEventQuery,
    cudaEventSynchronize, cudaEventElapsedTime, cudaFuncSetAttribute,
    cudaFuncGetAttributes, cudaFuncSetCacheConfig,
    cudaOccupancyMaxPotentialBlockSize,
    cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaLaunchHostFunc,
    cudaProfilerStart, cudaProfilerStop;

extern "C" {
cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t = 0,
                             cudaStream_t = nullptr);
cudaError_t cudaLaunchCooperativeKernel(const void *, dim3, dim3, void **,
                                        size_t = 0, cudaStream_t = nullptr);
// Clang turns <<<>>> into a call of one of these.
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0,
                                     cudaStream_t = nullptr);
}
