/// \file
/// Atomic operations on integers and floats of 2, 4 or 8 bytes, Half and
/// BFloat16 included, in global or shared memory. Each gives the old value, and
/// orders no other access.

#pragma once

#include "streamexecutor/device/Complex.h"
#include "streamexecutor/device/Reductions.h"

#ifdef SE_DETAIL_CUDA

namespace streamexecutor::device {

namespace detail {

template <typename T> __device__ BitsOf<T> *asBits(T *Address) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "atomics take types of 2, 4 or 8 bytes");
  static_assert(alignof(T) == sizeof(T), "atomics need a type that is aligned "
                                         "to its size");
  return reinterpret_cast<BitsOf<T> *>(Address);
}

/// Replaces the value with `Combine(Old, Value)`.
template <typename T, typename Operation>
__device__ T update(T *Address, T Value, Operation Combine) {
  BitsOf<T> Old = *static_cast<volatile BitsOf<T> *>(asBits(Address));
  while (true) {
    auto New = bitCast<BitsOf<T>>(Combine(bitCast<T>(Old), Value));
    BitsOf<T> Found = New == Old ? Old : atomicCAS(asBits(Address), Old, New);
    if (Found == Old)
      return bitCast<T>(Old);
    Old = Found;
  }
}

template <typename T>
constexpr bool IsWideInteger = IsInteger<T> && sizeof(T) >= 4;

/// The type of T's size and sign that CUDA's atomicMin takes.
template <typename T>
using OrderedAs =
    Choose<(T(-1) > T(1)), BitsOf<T>, Choose<sizeof(T) == 4, int, long long>>;

} // namespace detail

namespace atomic {

template <typename T> __device__ T add(T *Address, detail::Given<T> Value) {
  if constexpr (detail::IsReal<T>)
    return atomicAdd(Address, Value);
  else if constexpr (detail::IsWideInteger<T>)
    return static_cast<T>(atomicAdd(detail::asBits(Address),
                                    static_cast<detail::BitsOf<T>>(Value)));
  else
    return detail::update(Address, Value, Sum());
}

/// Each part is atomic by itself.
template <typename T>
__device__ Complex<T> add(Complex<T> *Address,
                          detail::Given<Complex<T>> Value) {
  auto *Parts = reinterpret_cast<T *>(Address);
  return {add(Parts, Value.real()), add(Parts + 1, Value.imag())};
}

/// A NaN wins.
template <typename T> __device__ T min(T *Address, detail::Given<T> Value) {
  if constexpr (detail::IsWideInteger<T>)
    return atomicMin(reinterpret_cast<detail::OrderedAs<T> *>(Address),
                     static_cast<detail::OrderedAs<T>>(Value));
  else
    return detail::update(Address, Value, Min());
}

/// A NaN wins.
template <typename T> __device__ T max(T *Address, detail::Given<T> Value) {
  if constexpr (detail::IsWideInteger<T>)
    return atomicMax(reinterpret_cast<detail::OrderedAs<T> *>(Address),
                     static_cast<detail::OrderedAs<T>>(Value));
  else
    return detail::update(Address, Value, Max());
}

template <typename T>
__device__ T exchange(T *Address, detail::Given<T> Value) {
  if constexpr (sizeof(T) == 2)
    return detail::update(Address, Value, [](T, T New) { return New; });
  else
    return detail::bitCast<T>(atomicExch(
        detail::asBits(Address), detail::bitCast<detail::BitsOf<T>>(Value)));
}

/// Stores `Desired` if the value has the bits of `Expected`.
template <typename T>
__device__ T compareAndSwap(T *Address, detail::Given<T> Expected,
                            detail::Given<T> Desired) {
  using Bits = detail::BitsOf<T>;
  return detail::bitCast<T>(atomicCAS(detail::asBits(Address),
                                      detail::bitCast<Bits>(Expected),
                                      detail::bitCast<Bits>(Desired)));
}

} // namespace atomic
} // namespace streamexecutor::device

#endif
