/// \file
/// C++ numbers as operands of array operations.

#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "streamexecutor/DType.h"

namespace streamexecutor {

namespace detail {
struct ScalarAccess;
} // namespace detail

/// A number with a kind but no width. Like a Python number in NumPy 2, it takes
/// the type of the array beside it if that is of its kind or a higher one.
class Scalar {
public:
  template <typename T>
    requires ElementType<T> || std::is_same_v<T, long double>
  Scalar(T Value) {
    if constexpr (std::is_same_v<T, bool>) {
      Type = DType::Bool;
      Bits = Value;
    } else if constexpr (std::is_integral_v<T>) {
      Bits = static_cast<std::uint64_t>(static_cast<std::int64_t>(Value));
      Type = std::is_unsigned_v<T> && Bits >> 63 ? DType::UInt64 : DType::Int64;
    } else if constexpr (requires { Value.imag(); }) {
      Type = DType::Complex128;
      Number = Value;
    } else {
      Number = static_cast<double>(Value);
    }
  }
  template <typename T>
    requires(std::is_enum_v<T> && std::is_convertible_v<T, int>)
  Scalar(T Value) : Scalar(static_cast<std::underlying_type_t<T>>(Value)) {}

private:
  friend struct detail::ScalarAccess;

  /// The widest of its kind. UInt64 only for what Int64 cannot hold.
  DType Type = DType::Float64;
  std::uint64_t Bits = 0;
  std::complex<double> Number;
};

} // namespace streamexecutor
