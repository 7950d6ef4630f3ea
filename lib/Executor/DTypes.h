/// \file
/// The library's own questions about element types.

#pragma once

#include <cstddef>

#include "streamexecutor/DType.h"

namespace streamexecutor::detail {

constexpr bool isSignedInteger(DType T) {
  return T >= DType::Int8 && T <= DType::Int64;
}
constexpr bool isUnsignedInteger(DType T) {
  return T >= DType::UInt8 && T <= DType::UInt64;
}
constexpr bool isInteger(DType T) {
  return isSignedInteger(T) || isUnsignedInteger(T);
}
constexpr bool isShortFloat(DType T) {
  return T == DType::Float16 || T == DType::BFloat16;
}
constexpr bool isRealFloat(DType T) {
  return T >= DType::Float16 && T <= DType::Float64;
}
constexpr bool isComplex(DType T) {
  return T == DType::Complex64 || T == DType::Complex128;
}
constexpr bool isInexact(DType T) { return isRealFloat(T) || isComplex(T); }
/// False for a value that was cast from an arbitrary integer.
constexpr bool isValid(DType T) { return T <= DType::Complex128; }

/// The type of a complex number's parts; any other type itself.
constexpr DType getPartType(DType T) {
  if (!isComplex(T))
    return T;
  return T == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// The narrowest inexact type that NumPy takes to hold every value of `T`.
constexpr DType toInexact(DType T) {
  if (isInexact(T))
    return T;
  if (getByteCount(T) == 1)
    return DType::Float16;
  return getByteCount(T) == 2 ? DType::Float32 : DType::Float64;
}

/// NumPy's `can_cast(From, To, "same_kind")`.
constexpr bool canCastSameKind(DType From, DType To) {
  auto GetKind = [](DType T) {
    return (T != DType::Bool) + (isSignedInteger(T) || isInexact(T)) +
           isInexact(T) + isComplex(T);
  };
  return GetKind(From) <= GetKind(To);
}

/// Converts elements in host memory, exactly as the Cast operation does on a
/// device. Neither side need be aligned.
void convertElements(const void *Source, DType From, void *Destination,
                     DType To, std::size_t Count);

} // namespace streamexecutor::detail
