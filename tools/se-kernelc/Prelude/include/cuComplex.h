/// \file
/// Stands in for the toolkit's header of complex numbers.

#pragma once
#pragma clang system_header

#define __SE_COMPLEX(C, T, F)                                                  \
  using C = T##2;                                                              \
  __SE_ANYWHERE C make_##C(T Real, T Imaginary) { return {Real, Imaginary}; }  \
  __SE_ANYWHERE T cuCreal##F(C A) { return A.x; }                              \
  __SE_ANYWHERE T cuCimag##F(C A) { return A.y; }                              \
  __SE_ANYWHERE T cuCabs##F(C A) { return hypot##F(A.x, A.y); }                \
  __SE_ANYWHERE C cuConj##F(C A) { return {A.x, -A.y}; }                       \
  __SE_ANYWHERE C cuCadd##F(C A, C B) { return {A.x + B.x, A.y + B.y}; }       \
  __SE_ANYWHERE C cuCsub##F(C A, C B) { return {A.x - B.x, A.y - B.y}; }       \
  __SE_ANYWHERE C cuCmul##F(C A, C B) {                                        \
    return {A.x * B.x - A.y * B.y, A.x * B.y + A.y * B.x};                     \
  }                                                                            \
  __SE_ANYWHERE C cuCfma##F(C A, C B, C Sum) {                                 \
    return cuCadd##F(cuCmul##F(A, B), Sum);                                    \
  }                                                                            \
  __SE_ANYWHERE C cuCdiv##F(C A, C B) {                                        \
    /* Scaled so that the squares cannot overflow. */                          \
    T Scale = fabs##F(B.x) + fabs##F(B.y);                                     \
    C Unit = {B.x / Scale, -B.y / Scale};                                      \
    C Top = cuCmul##F({A.x / Scale, A.y / Scale}, Unit);                       \
    T Bottom = Unit.x * Unit.x + Unit.y * Unit.y;                              \
    return {Top.x / Bottom, Top.y / Bottom};                                   \
  }
__SE_COMPLEX(cuFloatComplex, float, f)
__SE_COMPLEX(cuDoubleComplex, double, )

using cuComplex = cuFloatComplex;
__SE_ANYWHERE cuComplex make_cuComplex(float Real, float Imaginary) {
  return {Real, Imaginary};
}
__SE_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuComplex A) {
  return {A.x, A.y};
}
__SE_ANYWHERE cuComplex cuComplexDoubleToFloat(cuDoubleComplex A) {
  return {float(A.x), float(A.y)};
}
