/// \file
/// What half and bfloat16 have in common. They compute in a wider type, and
/// convert by integer arithmetic, which needs no support library on the host.

#pragma once
#pragma clang system_header

/// The 16 bits for `X` in a format with `Fraction` bits after the point.
template <int Fraction>
__SE_ANYWHERE unsigned short __se_narrow(double X, __se_rounding Mode) {
  using Word = unsigned long long;
  constexpr int Bias = (1 << (14 - Fraction)) - 1;
  constexpr Word Infinity = 0x7FFF >> Fraction << Fraction;
  Word Bits = __builtin_bit_cast(Word, X);
  Word Sign = Bits >> 63 << 15;
  int Exponent = int(Bits >> 52 & 0x7FF) - 1023 + Bias;
  if (X != X)
    return 0x7FFF;
  if (X == 0 || __builtin_isinf(X))
    return Sign | (X == 0 ? 0 : Infinity);

  Word Digits = (Bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  int Dropped = 52 - Fraction + (Exponent < 1 ? 1 - Exponent : 0);
  Dropped = Dropped < 60 ? Dropped : 60;
  Word Unit = 1ULL << Dropped;
  bool IsAway = Mode == (Sign ? __se_rd : __se_ru);
  Digits += Mode == __se_rn ? Unit / 2 - 1 + (Digits >> Dropped & 1)
            : IsAway        ? Unit - 1
                            : 0;
  // The leading digit, and any carry, add to the exponent.
  Word Result =
      (Digits >> Dropped) + (Word(Exponent < 1 ? 0 : Exponent - 1) << Fraction);
  Word Limit = Mode == __se_rn || IsAway ? Infinity : Infinity - 1;
  return Sign | (Result < Limit ? Result : Limit);
}

template <int Fraction> __SE_ANYWHERE float __se_widen(unsigned Bits) {
  if constexpr (Fraction == 7)
    return __builtin_bit_cast(float, Bits << 16);
  unsigned Shifted = (Bits & 0x7FFF) << 13;
  float Size = (Bits & 0x7C00) == 0x7C00
                   ? __builtin_bit_cast(float, Shifted | 0x7F800000)
               : (Bits & 0x7C00) == 0
                   ? float(Bits & 0x3FF) * 0x1p-24F
                   : __builtin_bit_cast(float, Shifted + (112 << 23));
  return Bits & 0x8000 ? -Size : Size;
}

#define __SE_FLOAT16_TYPES(T, T2, Fraction)                                    \
  struct __align__(2) T##_raw {                                                \
    unsigned short x;                                                          \
  };                                                                           \
  struct __align__(4) T2##_raw {                                               \
    unsigned short x, y;                                                       \
  };                                                                           \
  struct __align__(2) T {                                                      \
    unsigned short __x;                                                        \
    T() = default;                                                             \
    __SE_MEMBER constexpr T(T##_raw Raw) : __x(Raw.x) {}                       \
    template <typename N, typename = char[__is_arithmetic(N) ? 1 : -1]>        \
    __SE_MEMBER T(N X) : __x(__se_narrow<Fraction>(X, __se_rn)) {}             \
    template <typename Other, int = sizeof(Other::__x)>                        \
    __SE_MEMBER explicit T(const Other &X) : T(float(X)) {}                    \
    /* As templates, these two leave the type trivially copyable. */           \
    template <int = 0> __SE_MEMBER T(const volatile T &X) : __x(X.__x) {}      \
    template <int = 0> __SE_MEMBER void operator=(T X) volatile {              \
      __x = X.__x;                                                             \
    }                                                                          \
    __SE_MEMBER operator float() const volatile {                              \
      return __se_widen<Fraction>(__x);                                        \
    }                                                                          \
    __SE_MEMBER operator T##_raw() const { return {__x}; }                     \
  };                                                                           \
  struct __align__(4) T2 {                                                     \
    T x, y;                                                                    \
    T2() = default;                                                            \
    __SE_MEMBER constexpr T2(const T &X, const T &Y) : x(X), y(Y) {}           \
    __SE_MEMBER T2(T2##_raw Raw) : x(T##_raw{Raw.x}), y(T##_raw{Raw.y}) {}     \
    __SE_MEMBER operator T2##_raw() const { return {x.__x, y.__x}; }           \
  };

#define __SE_FLOAT16_BINARY(T, T2, Name, Name2, Result)                        \
  __SE_ANYWHERE T Name(T Left, T Right) {                                      \
    float A = Left, B = Right;                                                 \
    return Result;                                                             \
  }                                                                            \
  __SE_ANYWHERE T2 Name2(T2 A, T2 B) {                                         \
    return {Name(A.x, B.x), Name(A.y, B.y)};                                   \
  }

#define __SE_FLOAT16_OPERATOR(T, T2, Name, Name2, Op)                          \
  __SE_FLOAT16_BINARY(T, T2, Name, Name2, A Op B)                              \
  __SE_FLOAT16_BINARY(T, T2, Name##_rn, Name2##_rn, A Op B)                    \
  __SE_FLOAT16_BINARY(T, T2, Name##_sat, Name2##_sat,                          \
                      __builtin_fminf(__builtin_fmaxf(A Op B, 0), 1))          \
  __SE_ANYWHERE T operator Op(const T &A, const T &B) { return Name(A, B); }   \
  __SE_ANYWHERE T2 operator Op(const T2 &A, const T2 &B) {                     \
    return Name2(A, B);                                                        \
  }                                                                            \
  __SE_ANYWHERE T &operator Op##=(T & A, const T & B) { return A = A Op B; }   \
  __SE_ANYWHERE T2 &operator Op##=(T2 & A, const T2 & B) { return A = A Op B; }

#define __SE_FLOAT16_COMPARISON(T, T2, Name, Op)                               \
  __SE_ANYWHERE bool __h##Name##u(T A, T B) {                                  \
    return __hisnan(A) || __hisnan(B) || float(A) Op float(B);                 \
  }                                                                            \
  __SE_ANYWHERE bool __h##Name(T A, T B) {                                     \
    return !__hisnan(A) && !__hisnan(B) && float(A) Op float(B);               \
  }                                                                            \
  __SE_ANYWHERE T2 __h##Name##2(T2 A, T2 B) {                                  \
    return {T(__h##Name(A.x, B.x)), T(__h##Name(A.y, B.y))};                   \
  }                                                                            \
  __SE_ANYWHERE bool __hb##Name##2(T2 A, T2 B) {                               \
    return __h##Name(A.x, B.x) && __h##Name(A.y, B.y);                         \
  }                                                                            \
  __SE_ANYWHERE bool operator Op(const T &A, const T &B) {                     \
    return float(A) Op float(B);                                               \
  }                                                                            \
  __SE_ANYWHERE bool operator Op(const T2 &A, const T2 &B) {                   \
    return A.x Op B.x && A.y Op B.y;                                           \
  }

#define __SE_FLOAT16_FUNCTION(T, T2, Name, Result)                             \
  __SE_DEVICE T h##Name(T Value) {                                             \
    float X = Value;                                                           \
    return Result;                                                             \
  }                                                                            \
  __SE_DEVICE T2 h2##Name(T2 X) { return {h##Name(X.x), h##Name(X.y)}; }

#define __SE_FLOAT16_FMA(T, T2, Suffix, Result)                                \
  __SE_DEVICE T __hfma##Suffix(T A, T B, T C) {                                \
    double X = double(A) * double(B) + double(C);                              \
    return Result;                                                             \
  }                                                                            \
  __SE_DEVICE T2 __hfma2##Suffix(T2 A, T2 B, T2 C) {                           \
    return {__hfma##Suffix(A.x, B.x, C.x), __hfma##Suffix(A.y, B.y, C.y)};     \
  }

#define __SE_FLOAT16_ARITHMETIC(T, T2)                                         \
  __SE_ANYWHERE bool __hisnan(T A) { return __builtin_isnan(float(A)); }       \
  __SE_ANYWHERE int __hisinf(T A) { return __builtin_isinf_sign(float(A)); }   \
  __SE_ANYWHERE T __hneg(T A) { return -float(A); }                            \
  __SE_ANYWHERE T __habs(T A) { return __builtin_fabsf(A); }                   \
  __SE_ANYWHERE T2 __hneg2(T2 A) { return {__hneg(A.x), __hneg(A.y)}; }        \
  __SE_ANYWHERE T2 __habs2(T2 A) { return {__habs(A.x), __habs(A.y)}; }        \
  __SE_ANYWHERE T operator+(const T &A) { return A; }                          \
  __SE_ANYWHERE T operator-(const T &A) { return __hneg(A); }                  \
  __SE_ANYWHERE T2 operator-(const T2 &A) { return __hneg2(A); }               \
  __SE_FLOAT16_OPERATOR(T, T2, __hadd, __hadd2, +)                             \
  __SE_FLOAT16_OPERATOR(T, T2, __hsub, __hsub2, -)                             \
  __SE_FLOAT16_OPERATOR(T, T2, __hmul, __hmul2, *)                             \
  __SE_FLOAT16_OPERATOR(T, T2, __hdiv, __h2div, /)                             \
  __SE_ANYWHERE T &operator++(T &A) { return A += T(1); }                      \
  __SE_ANYWHERE T &operator--(T &A) { return A -= T(1); }                      \
  __SE_ANYWHERE T operator++(T &A, int) {                                      \
    T Old = A;                                                                 \
    ++A;                                                                       \
    return Old;                                                                \
  }                                                                            \
  __SE_ANYWHERE T operator--(T &A, int) {                                      \
    T Old = A;                                                                 \
    --A;                                                                       \
    return Old;                                                                \
  }                                                                            \
  __SE_FLOAT16_BINARY(T, T2, __hmin, __hmin2, __builtin_fminf(A, B))           \
  __SE_FLOAT16_BINARY(T, T2, __hmax, __hmax2, __builtin_fmaxf(A, B))           \
  __SE_FLOAT16_BINARY(T, T2, __hmin_nan, __hmin2_nan, A != A || A < B ? A : B) \
  __SE_FLOAT16_BINARY(T, T2, __hmax_nan, __hmax2_nan, A != A || A > B ? A : B) \
  __SE_FLOAT16_FMA(T, T2, , X)                                                 \
  __SE_FLOAT16_FMA(T, T2, _relu, X < 0 ? 0 : X)                                \
  __SE_FLOAT16_FMA(T, T2, _sat, X > 0 ? (X < 1 ? X : 1) : 0)                   \
  __SE_FLOAT16_COMPARISON(T, T2, eq, ==)                                       \
  __SE_FLOAT16_COMPARISON(T, T2, ne, !=)                                       \
  __SE_FLOAT16_COMPARISON(T, T2, lt, <)                                        \
  __SE_FLOAT16_COMPARISON(T, T2, le, <=)                                       \
  __SE_FLOAT16_COMPARISON(T, T2, gt, >)                                        \
  __SE_FLOAT16_COMPARISON(T, T2, ge, >=)                                       \
  __SE_FLOAT16_FUNCTION(T, T2, sqrt, sqrtf(X))                                 \
  __SE_FLOAT16_FUNCTION(T, T2, rsqrt, rsqrtf(X))                               \
  __SE_FLOAT16_FUNCTION(T, T2, rcp, 1 / X)                                     \
  __SE_FLOAT16_FUNCTION(T, T2, exp, expf(X))                                   \
  __SE_FLOAT16_FUNCTION(T, T2, exp2, exp2f(X))                                 \
  __SE_FLOAT16_FUNCTION(T, T2, exp10, exp10f(X))                               \
  __SE_FLOAT16_FUNCTION(T, T2, log, logf(X))                                   \
  __SE_FLOAT16_FUNCTION(T, T2, log2, log2f(X))                                 \
  __SE_FLOAT16_FUNCTION(T, T2, log10, log10f(X))                               \
  __SE_FLOAT16_FUNCTION(T, T2, sin, sinf(X))                                   \
  __SE_FLOAT16_FUNCTION(T, T2, cos, cosf(X))                                   \
  __SE_FLOAT16_FUNCTION(T, T2, tanh, tanhf(X))                                 \
  __SE_FLOAT16_FUNCTION(T, T2, floor, floorf(X))                               \
  __SE_FLOAT16_FUNCTION(T, T2, ceil, ceilf(X))                                 \
  __SE_FLOAT16_FUNCTION(T, T2, trunc, truncf(X))                               \
  __SE_FLOAT16_FUNCTION(T, T2, rint, rintf(X))                                 \
  __SE_SHUFFLES(T)                                                             \
  __SE_SHUFFLES(T2)                                                            \
  __SE_DEVICE T atomicAdd(T *Address, T Value) {                               \
    return __se_update(Address, [=](T Old) { return Old + Value; });           \
  }                                                                            \
  __SE_DEVICE T2 atomicAdd(T2 *Address, T2 Value) {                            \
    return __se_update(Address, [=](T2 Old) { return Old + Value; });          \
  }

#define __SE_FLOAT16_FROM(Mode, T, Fraction, Name, From)                       \
  __SE_ANYWHERE T Name##_##Mode(From X) {                                      \
    return T##_raw{__se_narrow<Fraction>(X, __se_##Mode)};                     \
  }
#define __SE_FLOAT16_TO(Mode, T, Name, To)                                     \
  __SE_ANYWHERE To Name##_##Mode(T X) {                                        \
    return __se_to_integer<To>(float(X), __se_##Mode);                         \
  }
#define __SE_FLOAT16_INTEGER(T, Fraction, N, Short, Integer)                   \
  __SE_EACH_ROUNDING(__SE_FLOAT16_FROM, T, Fraction, __##Short##2##N, Integer) \
  __SE_EACH_ROUNDING(__SE_FLOAT16_TO, T, __##N##2##Short, Integer)

/// `N` is how CUDA's function names spell the type.
#define __SE_FLOAT16(T, T2, Fraction, N)                                       \
  __SE_FLOAT16_TYPES(T, T2, Fraction)                                          \
  __SE_FLOAT16_ARITHMETIC(T, T2)                                               \
  __SE_EACH_ROUNDING(__SE_FLOAT16_FROM, T, Fraction, __float2##N, float)       \
  __SE_FLOAT16_INTEGER(T, Fraction, N, short, short)                           \
  __SE_FLOAT16_INTEGER(T, Fraction, N, ushort, unsigned short)                 \
  __SE_FLOAT16_INTEGER(T, Fraction, N, int, int)                               \
  __SE_FLOAT16_INTEGER(T, Fraction, N, uint, unsigned)                         \
  __SE_FLOAT16_INTEGER(T, Fraction, N, ll, long long)                          \
  __SE_FLOAT16_INTEGER(T, Fraction, N, ull, unsigned long long)                \
  __SE_ANYWHERE T __float2##N(float X) { return X; }                           \
  __SE_ANYWHERE T __double2##N(double X) { return X; }                         \
  __SE_ANYWHERE float __##N##2float(T X) { return X; }                         \
  __SE_ANYWHERE short __##N##_as_short(T X) { return X.__x; }                  \
  __SE_ANYWHERE unsigned short __##N##_as_ushort(T X) { return X.__x; }        \
  __SE_ANYWHERE T __ushort_as_##N(unsigned short X) { return T##_raw{X}; }     \
  __SE_ANYWHERE T __short_as_##N(short X) { return __ushort_as_##N(X); }       \
  __SE_ANYWHERE T2 make_##N##2(T X, T Y) { return {X, Y}; }                    \
  __SE_ANYWHERE T2 __halves2##N##2(T X, T Y) { return {X, Y}; }                \
  __SE_ANYWHERE T2 __##N##2##N##2(T X) { return {X, X}; }                      \
  __SE_ANYWHERE T2 __float2##N##2_rn(float X) { return {X, X}; }               \
  __SE_ANYWHERE T2 __floats2##N##2_rn(float X, float Y) { return {X, Y}; }     \
  __SE_ANYWHERE T2 __float22##N##2_rn(float2 V) { return {V.x, V.y}; }         \
  __SE_ANYWHERE float2 __##N##22float2(T2 V) { return {V.x, V.y}; }            \
  __SE_ANYWHERE float __low2float(T2 V) { return V.x; }                        \
  __SE_ANYWHERE float __high2float(T2 V) { return V.y; }                       \
  __SE_ANYWHERE T __low2##N(T2 V) { return V.x; }                              \
  __SE_ANYWHERE T __high2##N(T2 V) { return V.y; }                             \
  __SE_ANYWHERE T2 __low2##N##2(T2 V) { return {V.x, V.x}; }                   \
  __SE_ANYWHERE T2 __high2##N##2(T2 V) { return {V.y, V.y}; }                  \
  __SE_ANYWHERE T2 __lows2##N##2(T2 A, T2 B) { return {A.x, B.x}; }            \
  __SE_ANYWHERE T2 __highs2##N##2(T2 A, T2 B) { return {A.y, B.y}; }           \
  __SE_ANYWHERE T2 __lowhigh2highlow(T2 V) { return {V.y, V.x}; }
