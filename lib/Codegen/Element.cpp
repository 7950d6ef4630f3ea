#include "Codegen/Element.h"

#include <cmath>

#include "Codegen/Math/Arithmetic.h"

namespace streamexecutor::detail {
namespace {

using ir::Primitive;
using ir::Value;
using S = ir::Scalar;

/// `Nearest` with its last bit set if it is inexact, on the same side of every
/// shorter float as `Exact`. `Back` is `Nearest` in the type of `Exact`; all
/// three are magnitudes.
Value makeOdd(Value Nearest, Value Back, Value Exact) {
  Value Bits = bitcast(Nearest, S::U32) - convert(Back > Exact, S::U32);
  return bitcast(Bits | convert(Back != Exact, S::U32), S::F32);
}

/// An F32 that rounds to the short float `To` as `V` itself would.
Value prepareRounding(Value V, DType To) {
  S From = V.getScalar();
  if (From == S::F64) {
    Value Nearest = convert(V, S::F32);
    return makeOdd(Nearest, abs(convert(Nearest, From)), abs(V));
  }
  // Any integer that F32 cannot hold is infinite as a Float16.
  if (From == S::F32 || getBitCount(From) < 32 || To == DType::Float16)
    return convert(V, S::F32);
  Value Magnitude = bitcast(math::absolute(V), toUnsigned(From));
  // From V: CUDA converts the magnitude of the lowest integer as if signed.
  Value Nearest = abs(convert(V, S::F32));
  double Largest = std::ldexp(1 - 0x1p-24, getBitCount(From));
  Nearest = select(Nearest > Largest, Largest, Nearest);
  Value Odd = makeOdd(Nearest, convert(Nearest, toUnsigned(From)), Magnitude);
  return isSigned(From) ? select(V < 0, -Odd, Odd) : Odd;
}

Element roundToShort(Value Float, DType To) {
  if (To == DType::Float16)
    return decode(To, {ir::compute(Primitive::FloatToHalf, {Float})});
  if (Float.getBuilder().getTarget().HasBFloat16Conversion)
    return {To, ir::compute(Primitive::RoundToBFloat, {Float})};
  Value Bits = bitcast(Float, S::U32);
  Value Rounded = Bits + 0x7FFF + (Bits >> 16 & 1);
  Rounded = select(math::isnan(Float), 0x7FC00000, Rounded);
  return {.Type = To,
          .Real = bitcast(Rounded & 0xFFFF0000, S::F32),
          .Bits = convert(Rounded >> 16, S::U16)};
}

Value saturate(Value Float, S To) {
  ir::Builder &B = Float.getBuilder();
  double Limit = std::ldexp(1, getBitCount(To) - isSigned(To));
  Value Result = select(Float > (isSigned(To) ? -Limit : 0), convert(Float, To),
                        math::getLowest(B, To));
  Result = select(Float >= Limit, math::getHighest(B, To), Result);
  return isSigned(To) ? select(math::isnan(Float), 0, Result) : Result;
}

} // namespace

ir::Scalar getValueScalar(DType Type) {
  constexpr S Scalars[] = {S::Bool, S::I8,  S::I16, S::I32, S::I64,
                           S::U8,   S::U16, S::U32, S::U64, S::F32,
                           S::F32,  S::F32, S::F64, S::F32, S::F64};
  return Scalars[static_cast<std::size_t>(Type)];
}

ir::Scalar getStorageScalar(DType Type) {
  if (Type == DType::Bool)
    return S::U8;
  return isShortFloat(Type) ? S::U16 : getValueScalar(Type);
}

Element decode(DType Type, const StoredElement &Stored) {
  Value Raw = Stored.Real;
  switch (Type) {
  case DType::Bool:
    return {Type, Raw != 0};
  case DType::Float16:
    return {Type, ir::compute(Primitive::HalfToFloat, {Raw}), {}, Raw};
  case DType::BFloat16:
    return {Type, bitcast(convert(Raw, S::U32) << 16, S::F32), {}, Raw};
  default:
    return {Type, Raw, Stored.Imaginary};
  }
}

StoredElement encode(const Element &Value) {
  if (Value.Bits.exists())
    return {Value.Bits};
  switch (Value.Type) {
  case DType::Bool:
    return {convert(Value.Real, S::U8)};
  case DType::Float16:
    return {ir::compute(Primitive::FloatToHalf, {Value.Real})};
  case DType::BFloat16:
    return {convert(bitcast(Value.Real, S::U32) >> 16, S::U16)};
  default:
    return {Value.Real, Value.Imaginary};
  }
}

Element cast(const Element &Value, DType To) {
  if (Value.Type == To)
    return Value;
  S Target = getValueScalar(To);
  if (isShortFloat(To))
    return roundToShort(prepareRounding(Value.Real, To), To);
  if (isInteger(To) && isInexact(Value.Type))
    return {To, saturate(Value.Real, Target)};

  Element Result{To, convert(Value.Real, Target)};
  if (isComplex(To))
    Result.Imaginary = isComplex(Value.Type) ? convert(Value.Imaginary, Target)
                                             : math::like(Result.Real, 0);
  else if (To == DType::Bool && isComplex(Value.Type))
    Result.Real = Result.Real | (Value.Imaginary != 0);
  return Result;
}

} // namespace streamexecutor::detail
