#include "Codegen/Math/Complex.h"

namespace streamexecutor::detail::math {
namespace {

Value isRealPartLess(Complex A, Complex B) {
  return (A.Real < B.Real) & ~isnan(A.Imaginary) & ~isnan(B.Imaginary);
}

/// A power of two that keeps sums of such magnitudes finite and normal.
Value getSafeScale(Value Magnitude) {
  FloatLimits Limits = getLimits(Magnitude);
  return select(Magnitude > Limits.Largest / 2, 0.5,
                select(Magnitude < Limits.Epsilon, 1 / Limits.Epsilon,
                       like(Magnitude, 1)));
}

} // namespace

Complex add(Complex A, Complex B) {
  return {A.Real + B.Real, A.Imaginary + B.Imaginary};
}

Complex subtract(Complex A, Complex B) {
  return {A.Real - B.Real, A.Imaginary - B.Imaginary};
}

Complex multiply(Complex A, Complex B) {
  return {A.Real * B.Real - A.Imaginary * B.Imaginary,
          A.Real * B.Imaginary + A.Imaginary * B.Real};
}

/// Smith's method: divides through by the divisor's larger part.
Complex divide(Complex A, Complex B) {
  Value Factor = getSafeScale(fmax(getLargerPart(A), getLargerPart(B)));
  auto [P, Q] = scale(A, Factor);
  auto [R, S] = scale(B, Factor);
  Value IsFlat = abs(R) >= abs(S);
  Value Large = select(IsFlat, R, S);
  Value Small = select(IsFlat, S, R);
  Value Ratio = Small / Large;
  Value Divisor = Large + Small * Ratio;
  Complex Top = select(IsFlat, Complex{P + Q * Ratio, Q - P * Ratio},
                       Complex{P * Ratio + Q, Q * Ratio - P});
  Value IsByZero = (R == 0) & (S == 0);
  Top = select(IsByZero, A, Top);
  Divisor = select(IsByZero, 0, Divisor);
  return {Top.Real / Divisor, Top.Imaginary / Divisor};
}

Complex negative(Complex Z) { return {-Z.Real, -Z.Imaginary}; }

Complex sign(Complex Z) {
  auto [X, Y] = scale(Z, getSafeScale(getLargerPart(Z)));
  Value Length = hypot(X, Y);
  auto GetPart = [&](Value Own, Value Other) {
    Value AtInfinity =
        select(isinf(Own), select(isinf(Other), NaN, sign(Own)), 0);
    return select(isinf(Length), AtInfinity,
                  select(Length == 0, 0, Own / Length));
  };
  return {GetPart(X, Y), GetPart(Y, X)};
}

Complex reciprocal(Complex Z) {
  return divide(Complex{like(Z.Real, 1), like(Z.Real, 0)}, Z);
}

Value isnan(Complex Z) { return isnan(Z.Real) | isnan(Z.Imaginary); }
Value isinf(Complex Z) { return isinf(Z.Real) | isinf(Z.Imaginary); }
Value isfinite(Complex Z) { return isfinite(Z.Real) & isfinite(Z.Imaginary); }

Value equal(Complex A, Complex B) {
  return (A.Real == B.Real) & (A.Imaginary == B.Imaginary);
}

Value notEqual(Complex A, Complex B) { return ~equal(A, B); }

Value less(Complex A, Complex B) {
  return isRealPartLess(A, B) |
         ((A.Real == B.Real) & (A.Imaginary < B.Imaginary));
}

Value lessEqual(Complex A, Complex B) {
  return isRealPartLess(A, B) |
         ((A.Real == B.Real) & (A.Imaginary <= B.Imaginary));
}

Complex minimum(Complex A, Complex B) {
  return select(isnan(A) | lessEqual(A, B), A, B);
}

Complex maximum(Complex A, Complex B) {
  return select(isnan(A) | lessEqual(B, A), A, B);
}

Complex fmin(Complex A, Complex B) {
  return select(isnan(B) | lessEqual(A, B), A, B);
}

Complex fmax(Complex A, Complex B) {
  return select(isnan(B) | lessEqual(B, A), A, B);
}

} // namespace streamexecutor::detail::math
