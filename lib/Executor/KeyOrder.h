/// \file
/// The bit patterns by which sorts order keys, or the parts of complex keys.

#pragma once

#include <cstdint>

#include "Executor/DTypes.h"

namespace streamexecutor::detail {

constexpr std::uint64_t getSignBit(DType Type) {
  return std::uint64_t{1} << (8 * getByteCount(getPartType(Type)) - 1);
}

/// 0 for a type that has no infinity.
constexpr std::uint64_t getInfinityBits(DType Type) {
  switch (getPartType(Type)) {
  case DType::Float16:
    return 0x7c00;
  case DType::BFloat16:
    return 0x7f80;
  case DType::Float32:
    return 0x7f80'0000;
  case DType::Float64:
    return 0x7ff0'0000'0000'0000;
  default:
    return 0;
  }
}

/// What to XOR a key with. It makes integers ascend as unsigned ones do, and
/// negates floats that are to descend.
constexpr std::uint64_t getOrderMask(DType Type, bool IsDescending) {
  std::uint64_t Sign = getSignBit(Type);
  if (isInexact(Type))
    return IsDescending ? Sign : 0;
  return (isSignedInteger(Type) ? Sign : 0) ^
         (IsDescending ? Sign | (Sign - 1) : 0);
}

} // namespace streamexecutor::detail
