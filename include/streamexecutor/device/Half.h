/// \file
/// 16-bit floats for kernels. To a plain C++ compiler, these are the library's
/// own Half and BFloat16.

#pragma once

#include "streamexecutor/device/detail/Basics.h"

#ifndef SE_DETAIL_CUDA

#include "streamexecutor/DType.h"

namespace streamexecutor::device {
using Half = streamexecutor::Half;
using BFloat16 = streamexecutor::BFloat16;
} // namespace streamexecutor::device

#else

namespace streamexecutor::device {

namespace detail {

/// The float that rounds to a short one as `Value` itself would: if it is not
/// exact, its last bit is set.
template <typename T> __host__ __device__ float roundToOdd(T Value) {
  if constexpr (IsSame<T, float>) {
    return Value;
  } else {
    // What a double has no room for becomes one bit that it has.
    if constexpr (IsInteger<T> && sizeof(T) == 8)
      if ((Value >> 53) != 0 && (Value >> 53) + 1 != 0 && (Value & 0xFFF) != 0)
        Value = (Value & ~T{0xFFF}) | 0x800;
    auto Exact = static_cast<double>(Value);
    auto Nearest = static_cast<float>(Exact);
    auto Bits = bitCast<unsigned>(Nearest);
    Bits -= Exact > 0 ? Nearest > Exact : Nearest < Exact;
    return bitCast<float>(Bits | (Nearest != Exact));
  }
}

__host__ __device__ inline unsigned shiftToNearestEven(unsigned Bits, int By) {
  return (Bits + (1U << (By - 1)) - 1 + (Bits >> By & 1)) >> By;
}

struct HalfFormat {
  __host__ __device__ static unsigned short narrow(float Value) {
#if defined(__CUDA_ARCH__) && !defined(__SE_KERNELC__)
    unsigned short Bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(Bits) : "f"(Value));
    return Bits;
#else
    unsigned Sign = bitCast<unsigned>(Value) >> 16 & 0x8000;
    unsigned Size = bitCast<unsigned>(Value) & 0x7FFFFFFF;
    if (Size >= 143U << 23)
      return Sign | (Value != Value ? 0x7E00 : 0x7C00);
    // Beside 0.5, a float's last bit is worth the least subnormal half.
    if (Size < 113U << 23)
      return Sign | (bitCast<unsigned>(bitCast<float>(Size) + 0.5F) & 0x7FF);
    return Sign | shiftToNearestEven(Size - (112U << 23), 13);
#endif
  }

  __host__ __device__ static float widen(unsigned short Bits) {
#if defined(__CUDA_ARCH__) && !defined(__SE_KERNELC__)
    float Value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(Value) : "h"(Bits));
    return Value;
#else
    unsigned Size = Bits & 0x7FFFU;
    Size = Size < 0x400 ? bitCast<unsigned>(static_cast<float>(Size) * 0x1p-24F)
                        : (Size << 13) + ((Size < 0x7C00 ? 112U : 224U) << 23);
    return bitCast<float>((Bits & 0x8000U) << 16 | Size);
#endif
  }
};

struct BFloat16Format {
  __host__ __device__ static unsigned short narrow(float Value) {
    return Value != Value ? 0x7FC0
                          : shiftToNearestEven(bitCast<unsigned>(Value), 16);
  }
  __host__ __device__ static float widen(unsigned short Bits) {
    return bitCast<float>(static_cast<unsigned>(Bits) << 16);
  }
};

/// Storage and conversions. Arithmetic goes through `float`.
template <typename Self, typename Format> class ShortFloat {
public:
  /// Uninitialised, so that it may be `__shared__`.
  ShortFloat() = default;
  /// Rounds once, to nearest even.
  template <typename T, typename = Require<IsInteger<T> || IsReal<T>>>
  __host__ __device__ ShortFloat(T Value)
      : Bits(Format::narrow(roundToOdd(Value))) {}
  __host__ __device__ operator float() const { return Format::widen(Bits); }

  __host__ __device__ static Self fromBits(unsigned short Bits) {
    return bitCast<Self>(Bits);
  }
  __host__ __device__ unsigned short getBits() const { return Bits; }

  __host__ __device__ Self &operator+=(float By) { return set(*this + By); }
  __host__ __device__ Self &operator-=(float By) { return set(*this - By); }
  __host__ __device__ Self &operator*=(float By) { return set(*this * By); }
  __host__ __device__ Self &operator/=(float By) { return set(*this / By); }

private:
  __host__ __device__ Self &set(float Value) {
    Bits = Format::narrow(Value);
    return static_cast<Self &>(*this);
  }

  unsigned short Bits;
};

} // namespace detail

/// IEEE binary16.
struct Half : detail::ShortFloat<Half, detail::HalfFormat> {
  using ShortFloat::ShortFloat;
};

/// The upper half of a `float`.
struct BFloat16 : detail::ShortFloat<BFloat16, detail::BFloat16Format> {
  using ShortFloat::ShortFloat;
};

} // namespace streamexecutor::device

#endif
