/// \file
/// Functions of complex numbers. Special values and branch cuts are those of
/// C's Annex G, and nothing overflows on the way to a result that does not,
/// products aside.

#pragma once

#include "Codegen/Math/Arithmetic.h"

namespace streamexecutor::detail::math {

Complex add(Complex A, Complex B);
Complex subtract(Complex A, Complex B);
Complex multiply(Complex A, Complex B);
Complex divide(Complex A, Complex B);
Complex negative(Complex Z);
Complex sign(Complex Z);
Complex reciprocal(Complex Z);
inline Complex square(Complex Z) { return multiply(Z, Z); }
inline Complex round(Complex Z) { return {round(Z.Real), round(Z.Imaginary)}; }

inline Value absolute(Complex Z) { return hypot(Z.Real, Z.Imaginary); }
inline Value angle(Complex Z) { return atan2(Z.Imaginary, Z.Real); }
inline Value angle(Value X) { return atan2(like(X, 0), X); }
inline Value real(Complex Z) { return Z.Real; }
inline Value real(Value X) { return X; }
inline Value imag(Complex Z) { return Z.Imaginary; }
inline Value imag(Value X) { return like(X, 0); }
inline Complex conj(Complex Z) { return {Z.Real, -Z.Imaginary}; }
inline Value conj(Value X) { return X; }

Value isnan(Complex Z);
Value isinf(Complex Z);
Value isfinite(Complex Z);

/// By real, then imaginary part. A NaN in either part is in no order.
Value equal(Complex A, Complex B);
Value notEqual(Complex A, Complex B);
Value less(Complex A, Complex B);
Value lessEqual(Complex A, Complex B);
Complex minimum(Complex A, Complex B);
Complex maximum(Complex A, Complex B);
Complex fmin(Complex A, Complex B);
Complex fmax(Complex A, Complex B);

template <typename T> Value greater(T A, T B) { return less(B, A); }
template <typename T> Value greaterEqual(T A, T B) { return lessEqual(B, A); }
template <typename T> T clip(T X, T Low, T High) {
  return minimum(maximum(X, Low), High);
}

Complex sqrt(Complex Z);
Complex pow(Complex Base, Complex Exponent);
Complex exp(Complex Z);
Complex exp2(Complex Z);
Complex expm1(Complex Z);
Complex log(Complex Z);
Complex log2(Complex Z);
Complex log10(Complex Z);
Complex log1p(Complex Z);

Complex sin(Complex Z);
Complex cos(Complex Z);
Complex tan(Complex Z);
Complex sinh(Complex Z);
Complex cosh(Complex Z);
Complex tanh(Complex Z);
Complex asin(Complex Z);
Complex acos(Complex Z);
Complex atan(Complex Z);
Complex asinh(Complex Z);
Complex acosh(Complex Z);
Complex atanh(Complex Z);

/// The larger of the parts' magnitudes. A NaN counts only if both are.
inline Value getLargerPart(Complex Z) {
  return fmax(abs(Z.Real), abs(Z.Imaginary));
}
inline Complex scale(Complex Z, const ir::Operand &Factor) {
  return {Z.Real * Factor, Z.Imaginary * Factor};
}

} // namespace streamexecutor::detail::math
