#include "Codegen/Math/Arithmetic.h"

#include <numbers>

namespace streamexecutor::detail::math {
namespace {

using ir::Primitive;
using S = ir::Scalar;

Value computeWrapping(Primitive Operation, Value A, Value B) {
  if (!isSigned(A))
    return ir::compute(Operation, {A, B});
  return bitcast(ir::compute(Operation, {asUnsigned(A), asUnsigned(B)}),
                 A.getScalar());
}

Value roundFloat(Primitive Operation, Value X) {
  return isFloat(X) ? ir::compute(Operation, {X}) : X;
}

Value truth(Value Beside, bool Holds) {
  return Beside.getBuilder().constant(S::Bool, Holds);
}

/// 1 in place of the integer divisors that can trap.
Value makeSafeDivisor(Value B) {
  return select(isSigned(B) ? (B == 0) | (B == -1) : B == 0, 1, B);
}

/// Whether a truncating division by `B` that left `Rest` rounded up.
Value roundedUp(Value Rest, Value B) {
  return (Rest != 0) & ((Rest < 0) ^ (B < 0));
}

/// At least the number of binary digits in any lane of an unsigned value.
Value boundDigits(Value X) {
  ir::Builder &B = X.getBuilder();
  Value All = B.extract(X, 0);
  for (int Lane = 1; Lane < X.getLanes(); ++Lane)
    All = All | B.extract(X, Lane);
  return (bitcast(convert(All, S::F32), S::I32) >> 23) - 126;
}

Value powInteger(Value Base, Value Exponent) {
  ir::Builder &B = Base.getBuilder();
  int Lanes = std::max(Base.getLanes(), Exponent.getLanes());
  // To a negative power only 1 and -1 are not 0, and the parity decides them.
  Value Digits = asUnsigned(
      isSigned(Base) ? select(Exponent < 0, Exponent & 1, Exponent) : Exponent);
  ir::Variable Product = B.declare(B.splat(like(Digits, 1), Lanes));
  ir::Variable Square = B.declare(asUnsigned(Base));
  ir::Variable Left = B.declare(Digits);
  B.loop(B.constant(S::I32, 0), boundDigits(Digits), 1, [&](Value) {
    Value Factor = B.get(Square);
    Value Rest = B.get(Left);
    B.set(Product, B.get(Product) * select((Rest & 1) != 0, Factor, 1));
    B.set(Square, Factor * Factor);
    B.set(Left, Rest >> 1);
  });
  Value Result = bitcast(B.get(Product), Base.getScalar());
  if (!isSigned(Base))
    return Result;
  return select((Exponent < 0) & (absolute(Base) != 1), 0, Result);
}

/// `A * B + C` rounded to odd, for short floats, whose product is exact.
Value multiplyAddToOdd(Value A, Value B, Value C) {
  Value Nearest = fma(A, B, C);
  Value Lost = addExactly(A * B, C).Error;
  Value IsInexact = abs(Lost) > 0;
  Value IsAbove = IsInexact & ((Lost < 0) ^ (Nearest < 0));
  Value Bits = asUnsigned(Nearest) - convert(IsAbove, S::U32);
  return bitcast(Bits | convert(IsInexact, S::U32), S::F32);
}

Value compareMixed(Primitive Operation, Value A, Value B) {
  Value Result = ir::compute(Operation, {asUnsigned(A), asUnsigned(B)});
  if (isSigned(A) && Operation != Primitive::Eq)
    return (A < 0) | Result;
  return ((isSigned(A) ? A : B) >= 0) & Result;
}

Value compare(Primitive Operation, Value A, Value B) {
  return A.getScalar() == B.getScalar() ? ir::compute(Operation, {A, B})
                                        : compareMixed(Operation, A, B);
}

} // namespace

Value getLowest(ir::Builder &B, S Type) {
  if (ir::isFloat(Type))
    return B.constant(Type, -Infinity);
  return B.constant(Type, std::uint64_t{ir::isSigned(Type)}
                              << (getBitCount(Type) - 1));
}

Value getHighest(ir::Builder &B, S Type) {
  if (ir::isFloat(Type))
    return B.constant(Type, Infinity);
  return B.constant(Type, ~std::uint64_t{0} >>
                              (64 - getBitCount(Type) + ir::isSigned(Type)));
}

Value add(Value A, Value B) {
  return isBool(A) ? A | B : computeWrapping(Primitive::Add, A, B);
}

Value subtract(Value A, Value B) {
  return computeWrapping(Primitive::Sub, A, B);
}

Value multiply(Value A, Value B) {
  return isBool(A) ? A & B : computeWrapping(Primitive::Mul, A, B);
}

Value divideShortFloats(Value A, Value B, DType Type) {
  if (Type == DType::BFloat16) {
    // The scale keeps a tiny divisor's reciprocal finite.
    Value Scale = select(abs(B) < 0x1p-64, 0x1p64, like(B, 1));
    return A * (1 / (B * Scale)) * Scale;
  }
  // Halves need the reciprocal in two parts. Those have the same sign, so that
  // an infinite dividend gives no NaN.
  Value Whole = 1 / B;
  Value High = Whole * (1 - 0x1p-12);
  Value Low = fma(-B, High, 1) * Whole;
  return fma(A, High, A * select(isnan(Low), Whole, Low));
}

Value negative(Value X) { return isFloat(X) ? -X : subtract(like(X, 0), X); }

Value absolute(Value X) {
  if (isFloat(X))
    return abs(X);
  return isSigned(X) ? select(X < 0, negative(X), X) : X;
}

Value sign(Value X) {
  if (isFloat(X))
    return select(X > 0, 1, select(X < 0, -1, abs(X)));
  return min(isSigned(X) ? max(X, -1) : X, 1);
}

Value reciprocal(Value X) {
  return isFloat(X) ? 1 / X : select(absolute(X) == 1, X, 0);
}

Value pow(Value Base, Value Exponent) {
  return isFloat(Base) ? ir::compute(Primitive::Pow, {Base, Exponent})
                       : powInteger(Base, Exponent);
}

Element multiplyAdd(const Element &A, const Element &B, const Element &C) {
  if (isComplex(A.Type))
    return {A.Type, fma(A.Real, B.Real, fma(-A.Imaginary, B.Imaginary, C.Real)),
            fma(A.Real, B.Imaginary, fma(A.Imaginary, B.Real, C.Imaginary))};
  if (isShortFloat(A.Type))
    return {DType::Float32, multiplyAddToOdd(A.Real, B.Real, C.Real)};
  return {A.Type, isRealFloat(A.Type) ? fma(A.Real, B.Real, C.Real)
                                      : add(multiply(A.Real, B.Real), C.Real)};
}

Value logaddexp(Value A, Value B) {
  return select(A == B, A + std::numbers::ln2,
                select(A > B, A, B) + log1p(exp(-abs(A - B))));
}

Value floorDivide(Value A, Value B) {
  if (isFloat(A)) {
    // The remainder is exact, so this quotient is close to a whole number.
    Value Rest = A % B;
    Value Near = (A - Rest) / B;
    Near = select(roundedUp(Rest, B), Near - 1, Near);
    Value Whole = floor(Near);
    Whole = select(Near - Whole > 0.5, Whole + 1, Whole);
    Whole = select(Near == 0, copysign(0, A / B), Whole);
    return select(B == 0, A / B, Whole);
  }
  Value Quotient = A / makeSafeDivisor(B);
  if (isSigned(A))
    Quotient =
        select(B == -1, negative(A),
               Quotient - convert(roundedUp(fmod(A, B), B), A.getScalar()));
  return select(B == 0, 0, Quotient);
}

Value remainder(Value A, Value B) {
  Value Rest = fmod(A, B);
  if (isUnsigned(A.getScalar()))
    return Rest;
  Value Floored = select(roundedUp(Rest, B), add(Rest, B), Rest);
  return isFloat(A) ? select(Rest == 0, copysign(0, B), Floored) : Floored;
}

Value fmod(Value A, Value B) {
  return A % (isFloat(A) ? B : makeSafeDivisor(B));
}

Value floor(Value X) { return roundFloat(Primitive::Floor, X); }
Value ceil(Value X) { return roundFloat(Primitive::Ceil, X); }
Value trunc(Value X) { return roundFloat(Primitive::Trunc, X); }
Value round(Value X) { return roundFloat(Primitive::Rint, X); }

Element nextafter(const Element &From, const Element &Toward) {
  Value X = From.Real;
  Value Y = Toward.Real;
  Value Bits = asUnsigned(encode(From).Real);
  Value Goal = asUnsigned(encode(Toward).Real);
  std::uint64_t Sign = std::uint64_t{1} << (getBitCount(Bits.getScalar()) - 1);
  Value Next = select((X < Y) ^ (X < 0), Bits + 1, Bits - 1);
  Next = select(X == 0, (Goal & Sign) | 1, Next);
  Next = select(isnan(X), Bits, select((X == Y) | isnan(Y), Goal, Next));
  return decode(From.Type, {bitcast(Next, getStorageScalar(From.Type))});
}

Value shiftLeft(Value X, Value Count) {
  int Bits = getBitCount(X.getScalar());
  Value Places = asUnsigned(Count);
  return bitcast(
      select(Places < Bits, asUnsigned(X) << (Places & (Bits - 1)), 0),
      X.getScalar());
}

Value shiftRight(Value X, Value Count) {
  int Bits = getBitCount(X.getScalar());
  Value Shifted = X >> bitcast(min(asUnsigned(Count), Bits - 1), X.getScalar());
  return isSigned(X) ? Shifted : select(Count < Bits, Shifted, 0);
}

Value isnan(Value X) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return isFloat(X) ? X != X : truth(X, false);
}

Value isinf(Value X) {
  return isFloat(X) ? abs(X) == Infinity : truth(X, false);
}

Value isfinite(Value X) {
  return isFloat(X) ? abs(X) < Infinity : truth(X, true);
}

Value signbit(Value X) {
  if (isFloat(X))
    return bitcast(X, isDouble(X) ? S::I64 : S::I32) < 0;
  return isSigned(X) ? X < 0 : truth(X, false);
}

Value equal(Value A, Value B) {
  return isBool(A) ? ~(A ^ B) : compare(Primitive::Eq, A, B);
}

Value notEqual(Value A, Value B) { return ~equal(A, B); }

Value less(Value A, Value B) {
  return isBool(A) ? ~A & B : compare(Primitive::Lt, A, B);
}

Value lessEqual(Value A, Value B) {
  return isBool(A) ? ~A | B : compare(Primitive::Le, A, B);
}

Value minimum(Value A, Value B) {
  if (isFloat(A))
    return select((A < B) | isnan(A), A, B);
  return isBool(A) ? A & B : min(A, B);
}

Value maximum(Value A, Value B) {
  if (isFloat(A))
    return select((A > B) | isnan(A), A, B);
  return isBool(A) ? A | B : max(A, B);
}

Value fmin(Value A, Value B) {
  return isFloat(A) ? select((A < B) | isnan(B), A, B) : minimum(A, B);
}

Value fmax(Value A, Value B) {
  return isFloat(A) ? select((A > B) | isnan(B), A, B) : maximum(A, B);
}

Element where(const Element &If, const Element &Then, const Element &Else) {
  auto Choose = [&](Value A, Value B) {
    return A.exists() && B.exists() ? select(If.Real, A, B) : Value();
  };
  return {Then.Type, Choose(Then.Real, Else.Real),
          Choose(Then.Imaginary, Else.Imaginary), Choose(Then.Bits, Else.Bits)};
}

} // namespace streamexecutor::detail::math
