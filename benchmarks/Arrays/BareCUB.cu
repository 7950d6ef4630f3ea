/// \file
/// CUB's routines as they come, for bare_cub.py to call. With no scratch
/// memory, each only finds the size needed. Each gives a cudaError_t.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#define SE_BARE_ROUTINE(Name, Routine)                                         \
  extern "C" int Name(void *Scratch, std::size_t *ScratchBytes,                \
                      const float *In, float *Out, int Count) {                \
    return cub::Routine(Scratch, *ScratchBytes, In, Out, Count);               \
  }

SE_BARE_ROUTINE(sum, DeviceReduce::Sum)
SE_BARE_ROUTINE(cumsum, DeviceScan::InclusiveSum)
SE_BARE_ROUTINE(sort, DeviceRadixSort::SortKeys)
