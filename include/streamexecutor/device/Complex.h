/// \file
/// Complex numbers for kernels. To a plain C++ compiler, this is std::complex.

#pragma once

#include "streamexecutor/device/detail/Basics.h"

#ifndef SE_DETAIL_CUDA

#include <complex>

namespace streamexecutor::device {
template <typename T> using Complex = std::complex<T>;
} // namespace streamexecutor::device

#else

namespace streamexecutor::device {

/// Laid out and named as std::complex is. Infinities get no special care.
template <typename T> class Complex {
  static_assert(detail::IsReal<T>, "the parts are float or double");

public:
  /// Uninitialised, so that it may be `__shared__`.
  Complex() = default;
  __host__ __device__ constexpr Complex(T Real, T Imag = 0)
      : Real(Real), Imag(Imag) {}
  template <typename U>
  __host__ __device__ constexpr explicit Complex(Complex<U> Other)
      : Real(static_cast<T>(Other.real())), Imag(static_cast<T>(Other.imag())) {
  }

  __host__ __device__ constexpr T real() const { return Real; }
  __host__ __device__ constexpr T imag() const { return Imag; }

  __host__ __device__ friend Complex conj(Complex Z) {
    return {Z.Real, -Z.Imag};
  }
  /// The square of the magnitude.
  __host__ __device__ friend T norm(Complex Z) {
    return (Z.Real * Z.Real) + (Z.Imag * Z.Imag);
  }
  __device__ friend T abs(Complex Z) { return hypot(Z.Real, Z.Imag); }
  __device__ friend T arg(Complex Z) { return atan2(Z.Imag, Z.Real); }

  __host__ __device__ friend bool operator==(Complex A, Complex B) {
    return A.Real == B.Real && A.Imag == B.Imag;
  }
  __host__ __device__ friend bool operator!=(Complex A, Complex B) {
    return !(A == B);
  }

  __host__ __device__ friend Complex operator-(Complex Z) {
    return {-Z.Real, -Z.Imag};
  }
  __host__ __device__ friend Complex operator+(Complex A, Complex B) {
    return {A.Real + B.Real, A.Imag + B.Imag};
  }
  __host__ __device__ friend Complex operator-(Complex A, Complex B) {
    return {A.Real - B.Real, A.Imag - B.Imag};
  }
  __host__ __device__ friend Complex operator*(Complex A, Complex B) {
    return {(A.Real * B.Real) - (A.Imag * B.Imag),
            (A.Real * B.Imag) + (A.Imag * B.Real)};
  }
  __host__ __device__ friend Complex operator*(Complex A, T B) {
    return {A.Real * B, A.Imag * B};
  }
  __host__ __device__ friend Complex operator*(T A, Complex B) { return B * A; }
  __host__ __device__ friend Complex operator/(Complex A, T B) {
    return {A.Real / B, A.Imag / B};
  }
  /// Scales by the larger part of `B`, whose square could overflow.
  __host__ __device__ friend Complex operator/(Complex A, Complex B) {
    if ((B.Real < 0 ? -B.Real : B.Real) < (B.Imag < 0 ? -B.Imag : B.Imag)) {
      A = {A.Imag, -A.Real};
      B = {B.Imag, -B.Real};
    }
    T Ratio = B.Imag / B.Real;
    return Complex(A.Real + (A.Imag * Ratio), A.Imag - (A.Real * Ratio)) /
           (B.Real + B.Imag * Ratio);
  }

  __host__ __device__ Complex &operator+=(Complex Z) {
    return *this = *this + Z;
  }
  __host__ __device__ Complex &operator-=(Complex Z) {
    return *this = *this - Z;
  }
  __host__ __device__ Complex &operator*=(Complex Z) {
    return *this = *this * Z;
  }
  __host__ __device__ Complex &operator/=(Complex Z) {
    return *this = *this / Z;
  }

private:
  T Real;
  T Imag;
};

} // namespace streamexecutor::device

#endif
