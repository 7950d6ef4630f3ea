#include "Reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <random>

namespace streamexecutor::test {
namespace {

using namespace detail::ir;
using enum Primitive;
using Real = long double;
__extension__ using Integer = __int128;

Integer toInteger(Scalar Of, Bits Number) {
  bool IsNegative = isSigned(Of) && Number >> (getBitCount(Of) - 1);
  return Number - (IsNegative ? Integer{1} << getBitCount(Of) : 0);
}

bool fits(Scalar Of, Integer Number) {
  return toInteger(Of, truncate(Of, static_cast<Bits>(Number))) == Number;
}

Outcome evaluateInteger(Primitive Operation, Scalar Of, Bits X, Bits Y) {
  Integer A = toInteger(Of, X);
  Integer B = toInteger(Of, Y);
  auto Wrap = [&](Integer N) { return truncate(Of, static_cast<Bits>(N)); };
  auto Check = [&](Integer N) {
    return isSigned(Of) && !fits(Of, N) ? Outcome() : Wrap(N);
  };
  // clang-format off
  switch (Operation) {
  case Add: return Check(A + B);
  case Sub: return Check(A - B);
  case Mul: return isSigned(Of) ? Check(A * B) : Wrap(X * Y);
  case Div: return Check(A / B);
  case Rem: return Check(A % B);
  case Neg: return Check(-A);
  case And: return X & Y;
  case Or: return X | Y;
  case Xor: return X ^ Y;
  case Not: return Wrap(~X);
  case Shl: return Wrap(X << Y);
  case Shr: return Wrap(A >> Y);
  case Min: return A < B ? X : Y;
  default: return A < B ? Y : X;
  }
  // clang-format on
}

/// These round once, in `T`.
template <typename T> T evaluateRounded(Primitive Operation, T A, T B, T C) {
  // clang-format off
  switch (Operation) {
  case Add: return A + B;
  case Sub: return A - B;
  case Mul: return A * B;
  case Div: return A / B;
  case Neg: return -A;
  case Sqrt: return std::sqrt(A);
  default: return std::fma(A, B, C);
  }
  // clang-format on
}

Real evaluateReal(Primitive Operation, Scalar Of, Real A, Real B, Real C) {
  static const std::map<Primitive, Real (*)(Real)> Unary = {
      {Abs, fabsl},        {Floor, floorl},
      {Ceil, ceill},       {Trunc, truncl},
      {Rint, rintl},       {Exp, expl},
      {Exp2, exp2l},       {Expm1, expm1l},
      {Log, logl},         {Log2, log2l},
      {Log10, log10l},     {Log1p, log1pl},
      {Sin, sinl},         {Cos, cosl},
      {Tan, tanl},         {Asin, asinl},
      {Acos, acosl},       {Atan, atanl},
      {Sinh, sinhl},       {Cosh, coshl},
      {Tanh, tanhl},       {Asinh, asinhl},
      {Acosh, acoshl},     {Atanh, atanhl},
      {Cbrt, cbrtl},       {Erf, erfl},
      {Erfc, erfcl},       {Gamma, tgammal},
      {LogGamma, lgammal}, {Rsqrt, [](Real X) { return 1 / sqrtl(X); }}};
  static const std::map<Primitive, Real (*)(Real, Real)> Binary = {
      {Rem, fmodl},
      {CopySign, copysignl},
      {Pow, powl},
      {Atan2, atan2l},
      {Hypot, hypotl}};
  if (Unary.contains(Operation))
    return Unary.at(Operation)(A);
  if (Binary.contains(Operation))
    return Binary.at(Operation)(A, B);
  if (Of == Scalar::F32)
    return evaluateRounded<float>(Operation, A, B, C);
  return evaluateRounded<double>(Operation, A, B, C);
}

/// Infinity counts as the next power of two, which is how rounding sees it.
Real getShortFloat(Bits Size, int FractionBits) {
  int Bias = (1 << (14 - FractionBits)) - 1;
  auto Exponent = static_cast<int>(Size >> FractionBits);
  Bits Fraction = Size % (1U << FractionBits);
  return std::ldexp(Real(Fraction + (Exponent ? 1U << FractionBits : 0)),
                    std::max(Exponent, 1) - Bias - FractionBits);
}

/// Searches for the nearest 16-bit float.
Outcome roundToShortFloat(Real Number, int FractionBits) {
  if (std::isnan(Number))
    return std::nullopt;
  Real Size = std::fabs(Number);
  Bits Below = 0;
  Bits Above = 0x7FFF >> FractionBits << FractionBits;
  while (Above - Below > 1) {
    Bits Middle = (Below + Above) / 2;
    (getShortFloat(Middle, FractionBits) <= Size ? Below : Above) = Middle;
  }
  Real Tie = (getShortFloat(Below, FractionBits) +
              getShortFloat(Above, FractionBits)) /
             2;
  bool RoundsUp = Size > Tie || (Size == Tie && Below % 2);
  return (RoundsUp ? Above : Below) | (std::signbit(Number) ? 0x8000 : 0);
}

Real widenHalf(Bits Half) {
  Bits Size = Half & 0x7FFF;
  Real Result = Size < 0x7C00    ? getShortFloat(Size, 10)
                : Size == 0x7C00 ? INFINITY
                                 : NAN;
  return Half & 0x8000 ? -Result : Result;
}

} // namespace

Bits truncate(Scalar Of, Bits Number) {
  return Number & ~Bits{0} >> (64 - getBitCount(Of));
}

Real toReal(Scalar Of, Bits Number) {
  if (Of == Scalar::F32)
    return std::bit_cast<float>(static_cast<std::uint32_t>(Number));
  if (Of == Scalar::F64)
    return std::bit_cast<double>(Number);
  return static_cast<Real>(toInteger(Of, Number));
}

Bits fromReal(Scalar Of, Real Number) {
  if (Of == Scalar::F32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(Number));
  return std::bit_cast<Bits>(static_cast<double>(Number));
}

Bits getSample(Scalar Of, std::size_t Index, unsigned Seed) {
  std::minstd_rand Random(Index * 7919 + Seed * 104729 + 1);
  Random.discard(3);
  Bits Noise = std::uniform_int_distribution<Bits>()(Random);
  Bits Top = Bits{1} << (getBitCount(Of) - 1);
  std::size_t Pick = Random() % 32;
  if (!isFloat(Of)) {
    const Bits Special[] = {0, 1, 2, ~Bits{0}, Top, Top - 1, Top + 1, ~Bits{6}};
    if (Pick < std::size(Special))
      return truncate(Of, Special[Pick]);
    return truncate(Of, Noise >> (Pick % 2 ? 0 : Random() % 64));
  }
  const Real Special[] = {0, 1, 2, 0.5, 1.5, 2.5, INFINITY, NAN};
  Bits Sign = Noise & Top;
  if (Pick < std::size(Special))
    return fromReal(Of, Special[Pick]) | Sign;
  if (Pick < 10)
    return Noise % 5000 | Sign;
  int Exponent = static_cast<int>(Random() % 12) * (Pick < 14 ? 6 : 1) - 6;
  return fromReal(Of, std::ldexp(Real(Noise % Top) / Top, Exponent)) | Sign;
}

Outcome evaluate(Primitive Operation, Scalar Of, std::span<const Bits> Inputs) {
  Bits X = Inputs.front();
  Bits Y = Inputs[Inputs.size() > 1];
  Real A = toReal(Of, X);
  Real B = toReal(Of, Y);
  // clang-format off
  switch (Operation) {
  case Eq: return A == B;
  case Ne: return A != B;
  case Lt: return A < B;
  case Le: return A <= B;
  case Select: return X ? Y : Inputs.back();
  case HalfToFloat: return fromReal(Scalar::F32, widenHalf(X));
  case FloatToHalf: return roundToShortFloat(A, 10);
  case RoundToBFloat:
    if (Outcome High = roundToShortFloat(A, 7))
      return *High << 16;
    return std::nullopt;
  default: break;
  }
  // clang-format on
  if (!isFloat(Of))
    return evaluateInteger(Operation, Of, X, Y);
  return fromReal(Of,
                  evaluateReal(Operation, Of, A, B, toReal(Of, Inputs.back())));
}

Outcome evaluateConvert(Scalar From, Scalar To, Bits Number) {
  Real Exact = toReal(From, Number);
  if (To == Scalar::Bool)
    return Exact != 0;
  if (isFloat(To))
    return fromReal(To, Exact);
  if (!(std::fabs(Exact) < 0x1p64L))
    return std::nullopt;
  auto Whole = static_cast<Integer>(Exact);
  if (isFloat(From) && !fits(To, Whole))
    return std::nullopt;
  return truncate(To, static_cast<Bits>(Whole));
}

bool isClose(Scalar Of, Bits Found, Bits Wanted, unsigned Ulps) {
  if (Found == Wanted || !isFloat(Of))
    return Found == Wanted;
  Real A = toReal(Of, Found);
  Real B = toReal(Of, Wanted);
  if (!std::isfinite(A) || !std::isfinite(B))
    return std::isnan(A) && std::isnan(B);
  return std::max(Found, Wanted) - std::min(Found, Wanted) <= Ulps;
}

} // namespace streamexecutor::test
