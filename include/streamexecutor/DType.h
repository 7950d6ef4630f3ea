/// \file
/// Element types, at run time and as C++ types.

#pragma once

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace streamexecutor {

enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128
};

/// NumPy's name, such as "float32".
std::string_view getName(DType Type);
std::ostream &operator<<(std::ostream &Out, DType Type);

constexpr std::size_t getByteCount(DType Type) {
  constexpr std::uint8_t Bytes[] = {1, 1, 2, 4, 8, 1, 2, 4,
                                    8, 2, 2, 4, 8, 8, 16};
  return Bytes[static_cast<std::size_t>(Type)];
}

/// The type of an operation between arrays of these types, as in NumPy 2.
DType resultType(DType A, DType B);

namespace detail {

/// A 16-bit floating-point number: storage and conversions. Arithmetic goes
/// through `float`.
template <int MantissaBits> class ShortFloat {
public:
  /// Zero.
  ShortFloat() = default;
  /// Rounds once, to nearest even.
  template <typename T>
    requires std::is_arithmetic_v<T>
  ShortFloat(T Value) {
    if constexpr (sizeof(T) < 8 || std::is_same_v<T, double>)
      Bits = round(static_cast<double>(Value));
    else
      Bits = round(static_cast<long double>(Value));
  }
  operator float() const { return widen(Bits); }

  static constexpr ShortFloat fromBits(std::uint16_t Bits) {
    return std::bit_cast<ShortFloat>(Bits);
  }
  constexpr std::uint16_t getBits() const { return Bits; }

private:
  static std::uint16_t round(double Value);
  static std::uint16_t round(long double Value);
  static float widen(std::uint16_t Bits);

  std::uint16_t Bits = 0;
};

extern template class ShortFloat<10>;
extern template class ShortFloat<7>;

} // namespace detail

/// IEEE binary16.
using Half = detail::ShortFloat<10>;
/// The upper half of a `float`.
using BFloat16 = detail::ShortFloat<7>;

/// A C++ type that arrays can hold.
template <typename T>
concept ElementType =
    (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_same_v<T, Half> ||
    std::is_same_v<T, BFloat16> || std::is_same_v<T, std::complex<float>> ||
    std::is_same_v<T, std::complex<double>>;

template <ElementType T> constexpr DType getDType() {
  if constexpr (std::is_same_v<T, bool>)
    return DType::Bool;
  else if constexpr (std::is_integral_v<T>)
    return static_cast<DType>(
        static_cast<int>(std::is_signed_v<T> ? DType::Int8 : DType::UInt8) +
        std::countr_zero(sizeof(T)));
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? DType::Float32 : DType::Float64;
  else if constexpr (sizeof(T) == 2)
    return std::is_same_v<T, Half> ? DType::Float16 : DType::BFloat16;
  else
    return sizeof(T) == 8 ? DType::Complex64 : DType::Complex128;
}

} // namespace streamexecutor
