/// \file
/// cub::DeviceRadixSort::SortKeys as it comes, for compare.py to call.

#include <cub/device/device_radix_sort.cuh>

/// With no scratch memory, it only finds the size needed. Gives a cudaError_t.
extern "C" int sortFloats(void *Scratch, std::size_t *ScratchBytes,
                          const float *Keys, float *Sorted, int Count) {
  return cub::DeviceRadixSort::SortKeys(Scratch, *ScratchBytes, Keys, Sorted,
                                        Count);
}
