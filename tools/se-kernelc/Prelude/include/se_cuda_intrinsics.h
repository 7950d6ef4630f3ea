/// \file
/// CUDA's intrinsics on one thread's numbers and memory.

#pragma once
#pragma clang system_header

#include <__clang_cuda_libdevice_declares.h>

// Bits.

#define __SE_BIT_CAST(Name, To, From)                                          \
  __SE_DEVICE To Name(From X) { return __builtin_bit_cast(To, X); }
__SE_BIT_CAST(__float_as_int, int, float)
__SE_BIT_CAST(__float_as_uint, unsigned, float)
__SE_BIT_CAST(__int_as_float, float, int)
__SE_BIT_CAST(__uint_as_float, float, unsigned)
__SE_BIT_CAST(__double_as_longlong, long long, double)
__SE_BIT_CAST(__longlong_as_double, double, long long)
__SE_DEVICE int __double2hiint(double X) {
  return __double_as_longlong(X) >> 32;
}
__SE_DEVICE int __double2loint(double X) { return __double_as_longlong(X); }
__SE_DEVICE double __hiloint2double(int High, int Low) {
  return __longlong_as_double((unsigned long long)High << 32 | (unsigned)Low);
}

__SE_DEVICE int __popc(unsigned X) { return __builtin_popcount(X); }
__SE_DEVICE int __popcll(unsigned long long X) {
  return __builtin_popcountll(X);
}
__SE_DEVICE int __clz(int X) { return X ? __builtin_clz(X) : 32; }
__SE_DEVICE int __clzll(long long X) { return X ? __builtin_clzll(X) : 64; }
__SE_DEVICE int __ffs(int X) { return __builtin_ffs(X); }
__SE_DEVICE int __ffsll(long long X) { return __builtin_ffsll(X); }
__SE_DEVICE unsigned __brev(unsigned X) { return __builtin_bitreverse32(X); }
__SE_DEVICE unsigned long long __brevll(unsigned long long X) {
  return __builtin_bitreverse64(X);
}

__SE_DEVICE unsigned long long __se_join(unsigned Low, unsigned High) {
  return (unsigned long long)High << 32 | Low;
}
__SE_DEVICE unsigned __byte_perm(unsigned Low, unsigned High, unsigned Picks) {
  unsigned Result = 0;
  for (int I = 0; I < 4; ++I)
    Result |= (__se_join(Low, High) >> 8 * (Picks >> 4 * I & 7) & 255) << 8 * I;
  return Result;
}
#define __SE_FUNNEL_SHIFTS(Suffix, Count)                                      \
  __SE_DEVICE unsigned __funnelshift_l##Suffix(unsigned Low, unsigned High,    \
                                               unsigned By) {                  \
    return __se_join(Low, High) << (Count) >> 32;                              \
  }                                                                            \
  __SE_DEVICE unsigned __funnelshift_r##Suffix(unsigned Low, unsigned High,    \
                                               unsigned By) {                  \
    return __se_join(Low, High) >> (Count);                                    \
  }
__SE_FUNNEL_SHIFTS(, By & 31)
__SE_FUNNEL_SHIFTS(c, By < 32 ? By : 32)

// Integer arithmetic.

#define __SE_INTEGER_ARITHMETIC(Prefix, Sign)                                  \
  __SE_DEVICE Sign int Prefix##mulhi(Sign int A, Sign int B) {                 \
    return (Sign long long)A * B >> 32;                                        \
  }                                                                            \
  __SE_DEVICE Sign long long Prefix##mul64hi(Sign long long A,                 \
                                             Sign long long B) {               \
    return (Sign __int128)A * B >> 64;                                         \
  }                                                                            \
  __SE_DEVICE Sign int Prefix##mul24(Sign int A, Sign int B) {                 \
    return (Sign long long)((Sign int)((unsigned)A << 8) >> 8) *               \
           ((Sign int)((unsigned)B << 8) >> 8);                                \
  }                                                                            \
  __SE_DEVICE Sign int Prefix##hadd(Sign int A, Sign int B) {                  \
    return ((long long)A + B) >> 1;                                            \
  }                                                                            \
  __SE_DEVICE Sign int Prefix##rhadd(Sign int A, Sign int B) {                 \
    return ((long long)A + B + 1) >> 1;                                        \
  }                                                                            \
  __SE_DEVICE unsigned Prefix##sad(Sign int A, Sign int B, unsigned Sum) {     \
    return Sum + (A < B ? (unsigned)B - A : (unsigned)A - B);                  \
  }                                                                            \
  __SE_DEVICE Sign int __dp4a(Sign int A, Sign int B, Sign int Sum) {          \
    for (int I = 0; I < 32; I += 8)                                            \
      Sum = (unsigned)Sum + (Sign char)(A >> I) * (Sign char)(B >> I);         \
    return Sum;                                                                \
  }
__SE_INTEGER_ARITHMETIC(__, signed)
__SE_INTEGER_ARITHMETIC(__u, unsigned)

// Classification, on which Clang's maths headers build.

#define __SE_CLASSIFY(Name, T, Test)                                           \
  __SE_DEVICE int Name(T X) { return __builtin_##Test(X); }
__SE_CLASSIFY(__isnanf, float, isnan)
__SE_CLASSIFY(__isnan, double, isnan)
__SE_CLASSIFY(__isinff, float, isinf)
__SE_CLASSIFY(__isinf, double, isinf)
__SE_CLASSIFY(__finitef, float, isfinite)
__SE_CLASSIFY(__finite, double, isfinite)
__SE_CLASSIFY(__isfinited, double, isfinite)
__SE_CLASSIFY(__signbitf, float, signbit)
__SE_CLASSIFY(__signbitd, double, signbit)

// Fast maths.

#define __SE_FAST(Name)                                                        \
  __SE_DEVICE float __##Name(float X) { return __nv_fast_##Name(X); }
__SE_FAST(sinf)
__SE_FAST(cosf)
__SE_FAST(tanf)
__SE_FAST(expf)
__SE_FAST(exp10f)
__SE_FAST(logf)
__SE_FAST(log2f)
__SE_FAST(log10f)
__SE_DEVICE float __tanhf(float X) { return __nv_tanhf(X); }
__SE_DEVICE float __powf(float X, float Y) { return __nv_fast_powf(X, Y); }
__SE_DEVICE float __fdividef(float X, float Y) { return X / Y; }
__SE_DEVICE void __sincosf(float X, float *Sine, float *Cosine) {
  *Sine = __sinf(X);
  *Cosine = __cosf(X);
}
__SE_DEVICE float __saturatef(float X) { return X > 0 ? (X < 1 ? X : 1) : 0; }
__SE_DEVICE float __frsqrt_rn(float X) { return 1 / __builtin_sqrt(X); }

// Arithmetic with a stated rounding, which is never fused.

#define __SE_NEAREST(Name, T, Operator)                                        \
  __SE_DEVICE T Name(T A, T B) {                                               \
    _Pragma("clang fp contract(off)") return A Operator B;                     \
  }
#define __SE_DIRECTED(P, T, Fma, Mode)                                         \
  __SE_DEVICE T __##P##add_##Mode(T A, T B) {                                  \
    return __nv_##P##add_##Mode(A, B);                                         \
  }                                                                            \
  __SE_DEVICE T __##P##sub_##Mode(T A, T B) {                                  \
    return __nv_##P##add_##Mode(A, -B);                                        \
  }                                                                            \
  __SE_DEVICE T __##P##mul_##Mode(T A, T B) {                                  \
    return __nv_##P##mul_##Mode(A, B);                                         \
  }                                                                            \
  __SE_DEVICE T __##P##div_##Mode(T A, T B) {                                  \
    return __nv_##P##div_##Mode(A, B);                                         \
  }                                                                            \
  __SE_DEVICE T __##P##rcp_##Mode(T A) { return __nv_##P##div_##Mode(1, A); }  \
  __SE_DEVICE T __##P##sqrt_##Mode(T A) { return __nv_##P##sqrt_##Mode(A); }   \
  __SE_DEVICE T __##Fma##_##Mode(T A, T B, T C) {                              \
    return __nv_##Fma##_##Mode(A, B, C);                                       \
  }
#define __SE_ROUNDED_ARITHMETIC(P, T, Fma, Sqrt)                               \
  __SE_NEAREST(__##P##add_rn, T, +)                                            \
  __SE_NEAREST(__##P##sub_rn, T, -)                                            \
  __SE_NEAREST(__##P##mul_rn, T, *)                                            \
  __SE_NEAREST(__##P##div_rn, T, /)                                            \
  __SE_DEVICE T __##P##rcp_rn(T A) { return 1 / A; }                           \
  __SE_DEVICE T __##P##sqrt_rn(T A) { return __nv_##Sqrt(A); }                 \
  __SE_DEVICE T __##Fma##_rn(T A, T B, T C) { return __nv_##Fma(A, B, C); }    \
  __SE_DIRECTED(P, T, Fma, rz)                                                 \
  __SE_DIRECTED(P, T, Fma, ru)                                                 \
  __SE_DIRECTED(P, T, Fma, rd)
__SE_ROUNDED_ARITHMETIC(f, float, fmaf, sqrtf)
__SE_ROUNDED_ARITHMETIC(d, double, fma, sqrt)

// Conversions with a stated rounding.

enum __se_rounding { __se_rn, __se_rz, __se_ru, __se_rd };

#define __SE_EACH_ROUNDING(Define, ...)                                        \
  Define(rn, __VA_ARGS__) Define(rz, __VA_ARGS__) Define(ru, __VA_ARGS__)      \
      Define(rd, __VA_ARGS__)

/// Saturates, as the GPU does.
template <typename To, typename From>
__SE_ANYWHERE To __se_to_integer(From X, __se_rounding Mode) {
  constexpr bool IsSigned = To(-1) < 0;
  constexpr To TopBit = To(1ULL << (8 * sizeof(To) - 1));
  constexpr To Least = IsSigned ? TopBit : 0;
  constexpr To Greatest = To(~Least);
  if (X != X)
    return sizeof(To) == 8 || sizeof(From) == 8 ? TopBit : 0;
  X = Mode == __se_rn   ? __builtin_elementwise_roundeven(X)
      : Mode == __se_ru ? __builtin_elementwise_ceil(X)
      : Mode == __se_rd ? __builtin_elementwise_floor(X)
                        : X;
  return X <= From(Least) ? Least : X >= From(Greatest) ? Greatest : To(X);
}

/// Rounds to nearest, then steps to the neighbour if that was the wrong way.
template <typename To, typename From>
__SE_DEVICE To __se_to_floating(From X, __se_rounding Mode) {
  To Near = To(X);
  bool IsAbove = Near > X;
  bool IsBelow = Near < X;
  if constexpr (From(0.5) == 0) {
    // Near is whole, but may be one past the greatest integer.
    From Back = __se_to_integer<From>(Near, __se_rz);
    IsAbove = Back > X || Near >= (From(-1) < 0 ? 1 : 2) *
                                      To(1ULL << (8 * sizeof(From) - 1));
    IsBelow = Back < X;
  }
  if (Mode == __se_rz)
    Mode = X < 0 ? __se_ru : __se_rd;
  if (!(Mode == __se_ru && IsBelow) && !(Mode == __se_rd && IsAbove))
    return Near;
  int Step = IsBelow == (X > 0) ? 1 : -1;
  if constexpr (sizeof(To) == 4)
    return __int_as_float(__float_as_int(Near) + Step);
  else
    return __longlong_as_double(__double_as_longlong(Near) + Step);
}

#define __SE_CONVERSION(Mode, Name, How, To, From)                             \
  __SE_DEVICE To Name##_##Mode(From X) { return How<To>(X, __se_##Mode); }
#define __SE_CONVERSIONS(Short, Integer, Real)                                 \
  __SE_EACH_ROUNDING(__SE_CONVERSION, __##Real##2##Short, __se_to_integer,     \
                     Integer, Real)                                            \
  __SE_EACH_ROUNDING(__SE_CONVERSION, __##Short##2##Real, __se_to_floating,    \
                     Real, Integer)
__SE_CONVERSIONS(int, int, float)
__SE_CONVERSIONS(uint, unsigned, float)
__SE_CONVERSIONS(ll, long long, float)
__SE_CONVERSIONS(ull, unsigned long long, float)
__SE_CONVERSIONS(int, int, double)
__SE_CONVERSIONS(uint, unsigned, double)
__SE_CONVERSIONS(ll, long long, double)
__SE_CONVERSIONS(ull, unsigned long long, double)
__SE_EACH_ROUNDING(__SE_CONVERSION, __double2float, __se_to_floating, float,
                   double)

// Loads and stores with hints for the GPU's caches.

template <typename T> struct __se_same {
  using Type = T;
};
#define __SE_LOAD(Name)                                                        \
  template <typename T> __SE_DEVICE T Name(const T *Address) {                 \
    return *Address;                                                           \
  }
#define __SE_STORE(Name)                                                       \
  template <typename T>                                                        \
  __SE_DEVICE void Name(T *Address, typename __se_same<T>::Type Value) {       \
    *Address = Value;                                                          \
  }
__SE_LOAD(__ldg)
__SE_LOAD(__ldca)
__SE_LOAD(__ldcg)
__SE_LOAD(__ldcs)
__SE_LOAD(__ldlu)
__SE_STORE(__stwb)
__SE_STORE(__stcg)
__SE_STORE(__stcs)
__SE_STORE(__stwt)
template <typename T> __SE_DEVICE T __ldcv(const T *Address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *Address;
}

__SE_DEVICE size_t __cvta_generic_to_shared(const void *Address) {
  return (size_t)(const __attribute__((address_space(3))) void *)Address;
}

[[noreturn]] __SE_DEVICE void __trap() { __builtin_trap(); }
__SE_DEVICE void __brkpt() { __builtin_debugtrap(); }
__SE_DEVICE void __nanosleep(unsigned Time) { __nvvm_nanosleep(Time); }
__SE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
__SE_DEVICE clock_t clock() { return __nvvm_read_ptx_sreg_clock(); }
