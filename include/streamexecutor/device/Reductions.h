/// \file
/// Reductions over a warp or a block of any size and shape.
///
/// All its threads make the call, and all get the result. The value is of any
/// trivially copyable type. The operation has to be associative, but need not
/// commute: values are combined in the order of getThreadInBlock.

#pragma once

#include "streamexecutor/device/Threads.h"

namespace streamexecutor::device {

struct Sum {
  template <typename T>
  SE_DETAIL_ANYWHERE T operator()(const T &A, const T &B) const {
    return A + B;
  }
};

/// A NaN wins, as in NumPy.
struct Min {
  template <typename T>
  SE_DETAIL_ANYWHERE T operator()(const T &A, const T &B) const {
    return B < A || B != B ? B : A;
  }
};

/// A NaN wins, as in NumPy.
struct Max {
  template <typename T>
  SE_DETAIL_ANYWHERE T operator()(const T &A, const T &B) const {
    return A < B || B != B ? B : A;
  }
};

#ifdef SE_DETAIL_CUDA

namespace detail {

template <typename T> struct Words {
  unsigned Each[(sizeof(T) + 3) / 4];
};

/// The value that another lane holds.
template <typename T> __device__ T readLane(unsigned Mask, T Value, int Lane) {
  Words<T> Parts = {};
  copyBytes(&Parts, &Value, sizeof(T));
  for (unsigned &Word : Parts.Each)
    Word = __shfl_sync(Mask, Word, Lane);
  copyBytes(&Value, &Parts, sizeof(T));
  return Value;
}

/// The first lane gets the result of the first `Count`.
template <typename T, typename Operation>
__device__ T reduceLanes(unsigned Mask, int Count, T Value, Operation Combine) {
  int Lane = getLane();
#pragma unroll
  for (int Distance = 1; Distance < WarpSize; Distance *= 2) {
    bool HasPartner = Lane + Distance < Count;
    T Other = readLane(Mask, Value, HasPartner ? Lane + Distance : Lane);
    if (HasPartner)
      Value = Combine(Value, Other);
  }
  return Value;
}

/// Fewer than WarpSize in a block's last warp.
__device__ inline int countLanes() {
  int Left = getBlockSize() - (getWarp() * WarpSize);
  return Left < WarpSize ? Left : WarpSize;
}

__device__ inline unsigned maskLanes(int Count) {
  return ~0U >> (WarpSize - Count);
}

} // namespace detail

template <typename T, typename Operation = Sum>
__device__ T warpReduce(T Value, Operation Combine = {}) {
  int Count = detail::countLanes();
  unsigned Mask = detail::maskLanes(Count);
  return detail::readLane(Mask,
                          detail::reduceLanes(Mask, Count, Value, Combine), 0);
}

/// Has barriers, and static shared memory for 33 values. Calls may follow each
/// other at once.
template <typename T, typename Operation = Sum>
__device__ T blockReduce(T Value, Operation Combine = {}) {
  __shared__ detail::Words<T> Partials[WarpSize];
  __shared__ detail::Words<T> Result;
  int Lanes = detail::countLanes();
  unsigned Mask = detail::maskLanes(Lanes);
  Value = detail::reduceLanes(Mask, Lanes, Value, Combine);
  if (getLane() == 0)
    detail::copyBytes(&Partials[getWarp()], &Value, sizeof(T));
  __syncthreads();
  if (getWarp() == 0) {
    int Warps = (getBlockSize() + WarpSize - 1) / WarpSize;
    if (getLane() < Warps)
      detail::copyBytes(&Value, &Partials[getLane()], sizeof(T));
    Value = detail::reduceLanes(Mask, Warps, Value, Combine);
    if (getLane() == 0)
      detail::copyBytes(&Result, &Value, sizeof(T));
  }
  __syncthreads();
  detail::copyBytes(&Value, &Result, sizeof(T));
  return Value;
}

#endif

} // namespace streamexecutor::device
