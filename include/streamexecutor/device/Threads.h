/// \file
/// Where a thread is, and loops that share work among threads. An axis is 0, 1
/// or 2, for x, y or z.

#pragma once

#include "streamexecutor/device/detail/Basics.h"

namespace streamexecutor::device {

constexpr int WarpSize = 32;

#ifdef SE_DETAIL_CUDA

namespace detail {

template <int Axis, typename Triple>
__device__ long long getAlong(const Triple &Values) {
  static_assert(Axis >= 0 && Axis < 3, "an axis is 0, 1 or 2");
  return Axis == 0 ? Values.x : Axis == 1 ? Values.y : Values.z;
}

struct StridedRange {
  struct Iterator {
    __device__ long long operator*() const { return At; }
    __device__ void operator++() { At += Step; }
    /// Also false once it is past the end.
    __device__ bool operator!=(const Iterator &End) const {
      return At < End.At;
    }

    long long At;
    long long Step;
  };

  __device__ Iterator begin() const { return {First, Step}; }
  __device__ Iterator end() const { return {End, Step}; }

  long long First;
  long long End;
  long long Step;
};

} // namespace detail

/// This thread's position in the whole grid.
template <int Axis = 0> __device__ long long getGlobalIndex() {
  return (detail::getAlong<Axis>(blockIdx) * detail::getAlong<Axis>(blockDim)) +
         detail::getAlong<Axis>(threadIdx);
}
/// How many threads the grid has.
template <int Axis = 0> __device__ long long getGlobalSize() {
  return detail::getAlong<Axis>(gridDim) * detail::getAlong<Axis>(blockDim);
}

/// \name Over all three axes of the block, x fastest
/// @{
__device__ inline int getThreadInBlock() {
  return threadIdx.x + (blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
__device__ inline int getBlockSize() {
  return blockDim.x * blockDim.y * blockDim.z;
}
__device__ inline int getLane() { return getThreadInBlock() & (WarpSize - 1); }
__device__ inline int getWarp() { return getThreadInBlock() / WarpSize; }
/// @}

/// This thread's share of [Begin, End), which the grid's threads along the axis
/// cover once: `for (auto I : gridStride(N))`.
template <int Axis = 0>
__device__ detail::StridedRange gridStride(long long Begin, long long End) {
  return {Begin + getGlobalIndex<Axis>(), End, getGlobalSize<Axis>()};
}
template <int Axis = 0>
__device__ detail::StridedRange gridStride(long long End) {
  return gridStride<Axis>(0, End);
}

/// The same among the threads of one block.
__device__ inline detail::StridedRange blockStride(long long Begin,
                                                   long long End) {
  return {Begin + getThreadInBlock(), End, getBlockSize()};
}
__device__ inline detail::StridedRange blockStride(long long End) {
  return blockStride(0, End);
}

#endif

} // namespace streamexecutor::device
