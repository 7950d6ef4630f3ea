#include "streamexecutor/DType.h"

#include <algorithm>
#include <array>
#include <ostream>

#include "Executor/DTypes.h"

namespace streamexecutor {
namespace {

using namespace detail;

constexpr std::size_t TypeCount =
    static_cast<std::size_t>(DType::Complex128) + 1;

/// `Low` does not come after `High` in DType.
constexpr DType promote(DType Low, DType High) {
  if (Low == High || Low == DType::Bool)
    return High;
  if (isInteger(High)) {
    if (isSignedInteger(Low) == isSignedInteger(High))
      return High;
    switch (High) {
    case DType::UInt8:
      return std::max(Low, DType::Int16);
    case DType::UInt16:
      return std::max(Low, DType::Int32);
    default:
      return High == DType::UInt32 ? DType::Int64 : DType::Float64;
    }
  }
  if (isShortFloat(Low) && isShortFloat(High))
    return DType::Float32;
  if (High == DType::Complex64 && toInexact(Low) == DType::Float64)
    return DType::Complex128;
  return std::max(toInexact(Low), High);
}

constexpr auto Promotions = [] {
  std::array<std::array<DType, TypeCount>, TypeCount> Table{};
  for (std::size_t High = 0; High < TypeCount; ++High)
    for (std::size_t Low = 0; Low <= High; ++Low)
      Table[Low][High] = Table[High][Low] =
          promote(static_cast<DType>(Low), static_cast<DType>(High));
  return Table;
}();

} // namespace

DType resultType(DType A, DType B) {
  if (!isValid(A) || !isValid(B))
    return std::max(A, B);
  return Promotions[static_cast<std::size_t>(A)][static_cast<std::size_t>(B)];
}

std::string_view getName(DType Type) {
  static constexpr std::string_view Names[] = {
      "bool",     "int8",    "int16",   "int32",     "int64",
      "uint8",    "uint16",  "uint32",  "uint64",    "float16",
      "bfloat16", "float32", "float64", "complex64", "complex128"};
  return isValid(Type) ? Names[static_cast<std::size_t>(Type)] : "invalid";
}

std::ostream &operator<<(std::ostream &Out, DType Type) {
  return Out << getName(Type);
}

} // namespace streamexecutor
