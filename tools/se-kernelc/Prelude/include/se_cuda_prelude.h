/// \file
/// What nvcc gives every .cu file, for Clang without a CUDA toolkit.
///
/// se-kernelc reads a file through this to find its kernels and to make their
/// host code. The GPU's code comes from NVIDIA's own compiler and headers, so
/// these definitions must match NVIDIA's in meaning, layout and mangled names,
/// but not in speed on a GPU. They use no inline PTX, which the host cannot
/// run.

#pragma once
#pragma clang system_header

#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef CUDA_VERSION
#define CUDA_VERSION 13000
#endif
#define CUDART_VERSION CUDA_VERSION
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#endif

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(Bytes) __attribute__((aligned(Bytes)))
#define __builtin_align__(Bytes) __align__(Bytes)
// The other bounds only guide NVIDIA's register allocator.
#define __launch_bounds__(Threads, ...) __attribute__((launch_bounds(Threads)))
#define __maxnreg__(Count)
#define CUDARTAPI
#define CUDART_CB

#define __SE_DEVICE static __device__ __forceinline__
#define __SE_ANYWHERE static __host__ __device__ __forceinline__
#define __SE_MEMBER __host__ __device__ __forceinline__

// Must precede <cmath>, whose constexpr functions would claim the device too.
#include <__clang_cuda_math_forward_declares.h>

#include <stddef.h>

// Must precede <new>, which <math.h> includes and whose operators call these.
extern "C" {
__device__ void *malloc(size_t) noexcept;
__device__ void free(void *) noexcept;
}

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "se_cuda_vectors.h"

#include "se_cuda_intrinsics.h"
#include "se_cuda_runtime.h"
#include "se_cuda_threads.h"

// Clang's own mapping of the C and C++ maths libraries to `__nv_*`.
#include <__clang_cuda_math.h>

#include <__clang_cuda_cmath.h>
#include <__clang_cuda_complex_builtins.h>

#define __SE_MIN_MAX(Result, Left, Right, Least, Greatest)                     \
  __SE_DEVICE Result min(Left A, Right B) {                                    \
    return Least((Result)A, (Result)B);                                        \
  }                                                                            \
  __SE_DEVICE Result max(Left A, Right B) {                                    \
    return Greatest((Result)A, (Result)B);                                     \
  }                                                                            \
  static inline Result min(Left A, Right B) {                                  \
    return Least((Result)A, (Result)B);                                        \
  }                                                                            \
  static inline Result max(Left A, Right B) {                                  \
    return Greatest((Result)A, (Result)B);                                     \
  }
#define __SE_INTEGER_MIN_MAX(Result, Left, Right)                              \
  __SE_MIN_MAX(Result, Left, Right, __builtin_elementwise_min,                 \
               __builtin_elementwise_max)
#define __SE_UNSIGNED_MIN_MAX(Type)                                            \
  __SE_INTEGER_MIN_MAX(unsigned Type, unsigned Type, unsigned Type)            \
  __SE_INTEGER_MIN_MAX(unsigned Type, unsigned Type, Type)                     \
  __SE_INTEGER_MIN_MAX(unsigned Type, Type, unsigned Type)

// Clang's header has these two for the device.
static inline int min(int A, int B) { return A < B ? A : B; }
static inline int max(int A, int B) { return A < B ? B : A; }
__SE_INTEGER_MIN_MAX(long, long, long)
__SE_INTEGER_MIN_MAX(long long, long long, long long)
__SE_UNSIGNED_MIN_MAX(int)
__SE_UNSIGNED_MIN_MAX(long)
__SE_UNSIGNED_MIN_MAX(long long)
__SE_MIN_MAX(float, float, float, __builtin_fminf, __builtin_fmaxf)
__SE_MIN_MAX(double, double, double, __builtin_fmin, __builtin_fmax)
__SE_MIN_MAX(double, float, double, __builtin_fmin, __builtin_fmax)
__SE_MIN_MAX(double, double, float, __builtin_fmin, __builtin_fmax)

// Clang's headers declare these float overloads, and leave them to the toolkit.
#define __SE_UNARY(Result, Name)                                               \
  __SE_DEVICE Result Name(float X) { return Name##f(X); }
#define __SE_BINARY(Name, Second)                                              \
  __SE_DEVICE float Name(float X, Second Y) { return Name##f(X, Y); }
__SE_UNARY(float, acosh)
__SE_UNARY(float, asinh)
__SE_UNARY(float, atanh)
__SE_UNARY(float, cbrt)
__SE_UNARY(float, erf)
__SE_UNARY(float, erfc)
__SE_UNARY(float, exp2)
__SE_UNARY(float, expm1)
__SE_UNARY(float, lgamma)
__SE_UNARY(float, log1p)
__SE_UNARY(float, log2)
__SE_UNARY(float, logb)
__SE_UNARY(float, nearbyint)
__SE_UNARY(float, rint)
__SE_UNARY(float, round)
__SE_UNARY(float, tgamma)
__SE_UNARY(float, trunc)
__SE_UNARY(int, ilogb)
__SE_UNARY(long, lrint)
__SE_UNARY(long, lround)
__SE_UNARY(long long, llrint)
__SE_UNARY(long long, llround)
__SE_BINARY(copysign, float)
__SE_BINARY(fdim, float)
__SE_BINARY(fmax, float)
__SE_BINARY(fmin, float)
__SE_BINARY(hypot, float)
__SE_BINARY(nextafter, float)
__SE_BINARY(remainder, float)
__SE_BINARY(scalbn, int)
__SE_BINARY(scalbln, long)
__SE_DEVICE float fma(float X, float Y, float Z) { return fmaf(X, Y, Z); }

// Maths that CUDA adds: float overloads, and declarations for host code.
#define __SE_EXTRA_MATHS(Name)                                                 \
  __SE_DEVICE float Name(float X) { return Name##f(X); }                       \
  extern "C" double Name(double) noexcept;                                     \
  extern "C" float Name##f(float) noexcept;
__SE_EXTRA_MATHS(rsqrt)
__SE_EXTRA_MATHS(rcbrt)
__SE_EXTRA_MATHS(sinpi)
__SE_EXTRA_MATHS(cospi)
__SE_EXTRA_MATHS(exp10)
__SE_EXTRA_MATHS(erfinv)
__SE_EXTRA_MATHS(erfcinv)
__SE_EXTRA_MATHS(erfcx)
__SE_EXTRA_MATHS(normcdf)
__SE_EXTRA_MATHS(normcdfinv)
__SE_DEVICE void sincos(float X, float *Sine, float *Cosine) {
  sincosf(X, Sine, Cosine);
}
__SE_DEVICE void sincospi(float X, float *Sine, float *Cosine) {
  sincospif(X, Sine, Cosine);
}

// Clang's headers only declare these.
__SE_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
__SE_DEVICE double nan(const char *) { return __builtin_nan(""); }

extern "C" {
__device__ int printf(const char *, ...);
__device__ int vprintf(const char *, const char *);
}

__SE_DEVICE void *memcpy(void *To, const void *From, size_t ByteCount) {
  return __builtin_memcpy(To, From, ByteCount);
}
__SE_DEVICE void *memset(void *To, int Byte, size_t ByteCount) {
  return __builtin_memset(To, Byte, ByteCount);
}

/// What the C library's `assert` calls.
[[noreturn]] __SE_DEVICE void __assert_fail(const char *Condition,
                                            const char *File, unsigned Line,
                                            const char *Function) {
  printf("%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` "
         "failed.\n",
         File, Line, Function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x,
         threadIdx.y, threadIdx.z, Condition);
  __builtin_trap();
}

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
} // namespace std

#include <new>
#include <utility>
