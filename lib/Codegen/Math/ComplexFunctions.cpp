#include <cmath>
#include <numbers>

#include "Codegen/Math/Complex.h"

namespace streamexecutor::detail::math {
namespace {

using std::numbers::ln2;
constexpr double HalfPi = std::numbers::pi / 2;

Complex timesI(Complex Z) { return {-Z.Imaginary, Z.Real}; }
Complex overI(Complex Z) { return {Z.Imaginary, -Z.Real}; }
Complex swapParts(Complex Z) { return {Z.Imaginary, Z.Real}; }

/// Whether 1 is lost beside the square of `Z`.
Value isHuge(Complex Z) {
  return getLargerPart(Z) > 1 / getLimits(Z.Real).Epsilon;
}

/// Whether exp(X) is close to overflowing, or past it.
Value isSteep(Value X) { return X > std::log(getLimits(X).Largest) - 1; }

/// `Addend + |Z|^2`, accurate even where the terms cancel.
Value addNorm(Value Addend, Complex Z) {
  Compensated X = multiplyExactly(Z.Real, Z.Real);
  Compensated Y = multiplyExactly(Z.Imaginary, Z.Imaginary);
  Compensated First = addExactly(Addend, X.Rounded);
  Compensated Second = addExactly(First.Rounded, Y.Rounded);
  return Second.Rounded + ((First.Error + Second.Error) + (X.Error + Y.Error));
}

/// log|Z|, for magnitudes that are not near 1.
Value logMagnitude(Complex Z) {
  FloatLimits Limits = getLimits(Z.Real);
  Value Larger = getLargerPart(Z);
  Value IsLarge = Larger > Limits.Largest / 2;
  Value IsSmall = Larger < Limits.SmallestNormal;
  auto Choose = [&](double IfLarge, double IfSmall, double Otherwise) {
    return select(IsLarge, IfLarge,
                  select(IsSmall, IfSmall, like(Larger, Otherwise)));
  };
  return log(absolute(scale(Z, Choose(0.5, 1 / Limits.Epsilon, 1)))) +
         Choose(ln2, std::log(Limits.Epsilon), 0);
}

Value isNearUnitCircle(Complex Z) {
  Value Larger = getLargerPart(Z);
  return (Larger > 0.5) & (Larger < 2);
}

/// `(A cos Y, B sin Y)`, where A and B are sinh and cosh of X in either order.
Complex rotateHyperbolic(Complex Z, Value A, Value B) {
  auto [X, Y] = Z;
  Value Root = exp(abs(X) * 0.5);
  auto Multiply = [&](Value Large, Value Small) {
    return select(isSteep(abs(X)), copysign(Root, Large) * 0.5 * Small * Root,
                  Large * Small);
  };
  // A zero factor wins over an infinity or a NaN.
  Value Real = select(A == 0, select(cos(Y) < 0, -A, A), Multiply(A, cos(Y)));
  Value Imaginary = select(Y == 0, copysign(1, B) * Y, Multiply(B, sin(Y)));
  return {select(isinf(X) & ~isfinite(Y), Infinity, Real),
          select((B == 0) & ~isfinite(Y), 0, Imaginary)};
}

/// What Kahan's formulas for the inverse sine and cosine share.
struct InverseSine {
  explicit InverseSine(Complex Z)
      : Minus(sqrt(Complex{1 - Z.Real, -Z.Imaginary})),
        Plus(sqrt(Complex{1 + Z.Real, Z.Imaginary})),
        Imaginary(copysign(select(isHuge(Z), logMagnitude(Z) + ln2,
                                  asinh(Minus.Real * Plus.Imaginary -
                                        Minus.Imaginary * Plus.Real)),
                           Z.Imaginary)) {}

  Complex Minus;
  Complex Plus;
  Value Imaginary;
};

/// For whole exponents of magnitude below 128.
Complex powBySquaring(Complex Base, Value Exponent) {
  Value Digits = convert(abs(Exponent), ir::Scalar::U32);
  Complex Product = select((Digits & 1) != 0, Base,
                           Complex{like(Exponent, 1), like(Exponent, 0)});
  for (int Digit = 2; Digit < 128; Digit *= 2) {
    Base = square(Base);
    Product = select((Digits & Digit) != 0, multiply(Product, Base), Product);
  }
  return select(Exponent < 0, reciprocal(Product), Product);
}

} // namespace

Complex sqrt(Complex Z) {
  auto [X, Y] = Z;
  FloatLimits Limits = getLimits(X);
  Value Larger = getLargerPart(Z);
  auto Choose = [&](double IfLarge, double IfSmall) {
    return select(Larger > Limits.Largest / 4, IfLarge,
                  select(Larger < Limits.Epsilon, IfSmall, like(X, 1)));
  };
  Complex Scaled = scale(Z, Choose(0.25, std::pow(Limits.Epsilon, -2)));
  Value Major = sqrt((abs(Scaled.Real) + absolute(Scaled)) * 0.5) *
                Choose(2, Limits.Epsilon);
  Value Minor = select(Major == 0, 0, abs(Y) / (Major * 2));
  Major = select(isinf(Y), Infinity, Major);
  Minor = select(isinf(Y), Infinity, Minor);
  return {select(X < 0, Minor, Major),
          copysign(select(X < 0, Major, Minor), Y)};
}

Complex pow(Complex Base, Complex Exponent) {
  auto [X, Y] = Exponent;
  Value IsWhole = (Y == 0) & (X == trunc(X)) & (abs(X) < 100);
  Complex Result = select(IsWhole, powBySquaring(Base, select(IsWhole, X, 0)),
                          exp(multiply(Exponent, log(Base))));
  Value OfZero = select(X > 0, 0, like(X, NaN));
  Value IsOfZero =
      (Base.Real == 0) & (Base.Imaginary == 0) & ((X != 0) | (Y != 0));
  return select(IsOfZero, Complex{OfZero, OfZero}, Result);
}

Complex exp(Complex Z) {
  auto [X, Y] = Z;
  Value First = exp(select(isSteep(X), X * 0.5, X));
  Value Second = select(isSteep(X), First, 1);
  Complex Result{First * cos(Y) * Second,
                 select(Y == 0, Y, First * sin(Y) * Second)};
  return select(isinf(X) & ~isfinite(Y),
                Complex{First, select(X < 0, 0, like(X, NaN))}, Result);
}

Complex exp2(Complex Z) { return exp(scale(Z, ln2)); }

Complex expm1(Complex Z) {
  auto [X, Y] = Z;
  Complex Whole = exp(Z);
  Value Near = expm1(X) * cos(Y) - 2 * square(sin(Y * 0.5));
  return {select(abs(X) < 1, Near, Whole.Real - 1), Whole.Imaginary};
}

Complex log(Complex Z) {
  return {select(isNearUnitCircle(Z), log1p(addNorm(like(Z.Real, -1), Z)) * 0.5,
                 logMagnitude(Z)),
          angle(Z)};
}

Complex log2(Complex Z) { return scale(log(Z), std::numbers::log2e); }
Complex log10(Complex Z) { return scale(log(Z), std::numbers::log10e); }

Complex log1p(Complex Z) {
  Complex Sum{1 + Z.Real, Z.Imaginary};
  return {select(isNearUnitCircle(Sum), log1p(addNorm(2 * Z.Real, Z)) * 0.5,
                 logMagnitude(Sum)),
          angle(Sum)};
}

Complex sinh(Complex Z) {
  return rotateHyperbolic(Z, sinh(Z.Real), cosh(Z.Real));
}

Complex cosh(Complex Z) {
  return rotateHyperbolic(Z, cosh(Z.Real), sinh(Z.Real));
}

/// Kahan's formula, whose terms never cancel.
Complex tanh(Complex Z) {
  auto [X, Y] = Z;
  Value Tangent = tan(Y);
  Value Secant2 = 1 + square(Tangent);
  Value Sinh = sinh(X);
  Value Divisor = 1 + Secant2 * square(Sinh);
  Complex Near{Secant2 * sqrt(1 + square(Sinh)) * Sinh / Divisor,
               Tangent / Divisor};
  Value Decay = 2 * exp(-abs(X));
  Complex Far{copysign(1, X),
              select(isfinite(Y), Tangent / Secant2 * Decay * Decay, 0)};
  Value IsFar = (abs(X) > (isDouble(X) ? 22 : 11)) & (isfinite(Y) | isinf(X));
  Complex Result = select(IsFar, Far, Near);
  return {select(X == 0, X, Result.Real), select(Y == 0, Y, Result.Imaginary)};
}

Complex sin(Complex Z) { return overI(sinh(timesI(Z))); }
Complex cos(Complex Z) { return cosh(timesI(Z)); }
Complex tan(Complex Z) { return overI(tanh(timesI(Z))); }

Complex asin(Complex Z) {
  auto [X, Y] = Z;
  InverseSine Parts(Z);
  Value Cosine =
      select(isHuge(Z), abs(Y), multiply(Parts.Minus, Parts.Plus).Real);
  return {select(X == 0, X, atan2(X, Cosine)), Parts.Imaginary};
}

Complex acos(Complex Z) {
  auto [X, Y] = Z;
  InverseSine Parts(Z);
  Value Angle = angle(select(isHuge(Z), Complex{X, abs(Y)},
                             Complex{Parts.Plus.Real, Parts.Minus.Real}));
  return {select(X == 0, HalfPi, select(isHuge(Z), Angle, 2 * Angle)),
          -Parts.Imaginary};
}

Complex asinh(Complex Z) { return swapParts(asin(swapParts(Z))); }

Complex acosh(Complex Z) {
  Complex Angle = acos(Z);
  return {abs(Angle.Imaginary), copysign(Angle.Real, Z.Imaginary)};
}

Complex atanh(Complex Z) {
  Value X = abs(Z.Real);
  Value Y = Z.Imaginary;
  Complex Near{log1p(4 * X / (square(1 - X) + square(Y))) * 0.25,
               atan2(2 * Y, 0 - addNorm(like(X, -1), Z)) * 0.5};
  // Beside the pole, the square of Y may underflow.
  Near.Real = select((X == 1) & (abs(Y) < getLimits(X).Epsilon),
                     (ln2 - log(abs(Y))) * 0.5, Near.Real);
  Value Radius = absolute(scale(Z, 0.5));
  Complex Far{select(isinf(Z), 0, X * 0.25 / Radius / Radius),
              select(isnan(Y) | isnan(Radius), NaN, copysign(HalfPi, Y))};
  Complex Result = select(isHuge(Z), Far, Near);
  return {copysign(select(X == 0, 0, Result.Real), Z.Real), Result.Imaginary};
}

Complex atan(Complex Z) { return swapParts(atanh(swapParts(Z))); }

} // namespace streamexecutor::detail::math
