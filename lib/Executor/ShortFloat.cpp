#include <algorithm>
#include <cmath>

#include "streamexecutor/DType.h"

namespace streamexecutor::detail {

template <int MantissaBits>
std::uint16_t ShortFloat<MantissaBits>::round(double Value) {
  constexpr int MaxExponent = (1 << (14 - MantissaBits)) - 1;
  constexpr int MinExponent = 1 - MaxExponent;
  constexpr std::uint16_t Infinity = 0x7FFF >> MantissaBits << MantissaBits;
  constexpr std::uint64_t One = 1;

  auto Wide = std::bit_cast<std::uint64_t>(Value);
  auto Sign = static_cast<std::uint16_t>(Wide >> 48 & 0x8000);
  int Exponent = static_cast<int>(Wide >> 52 & 0x7FF) - 1023;
  if (Exponent > MaxExponent)
    return Sign | Infinity | (std::isnan(Value) ? 1 << (MantissaBits - 1) : 0);
  int Dropped = 52 - MantissaBits + std::max(MinExponent - Exponent, 0);
  if (Dropped > 53)
    return Sign;
  std::uint64_t Digits = (Wide & ((One << 52) - 1)) | One << 52;
  Digits += (One << (Dropped - 1)) - 1 + (Digits >> Dropped & 1);
  // The leading digit, and any carry, add to the exponent.
  return static_cast<std::uint16_t>(
      Sign + (Digits >> Dropped) +
      (std::max(Exponent - MinExponent, 0) << MantissaBits));
}

/// Rounding to odd first leaves the second rounding all it needs to know.
template <int MantissaBits>
std::uint16_t ShortFloat<MantissaBits>::round(long double Value) {
  auto Nearest = static_cast<double>(Value);
  auto Odd = std::bit_cast<std::uint64_t>(Nearest);
  Odd -= std::abs(Nearest) > std::abs(Value);
  Odd |= Nearest != Value;
  return round(std::bit_cast<double>(Odd));
}

template <int MantissaBits>
float ShortFloat<MantissaBits>::widen(std::uint16_t Bits) {
  std::uint32_t Wide = Bits;
  if constexpr (MantissaBits == 7)
    return std::bit_cast<float>(Wide << 16);
  std::uint32_t Magnitude = Wide & 0x7FFF;
  if (Magnitude < 0x400)
    Magnitude =
        std::bit_cast<std::uint32_t>(static_cast<float>(Magnitude) * 0x1p-24F);
  else
    Magnitude =
        (Magnitude << 13) + (Magnitude < 0x7C00 ? 112 << 23 : 224 << 23);
  return std::bit_cast<float>((Wide & 0x8000) << 16 | Magnitude);
}

template class ShortFloat<10>;
template class ShortFloat<7>;

} // namespace streamexecutor::detail
