/// \file
/// CUDA's vector types, and the variables that give a thread's position.

#pragma once
#pragma clang system_header

#define __SE_VECTOR4(Name, T, Alignment)                                       \
  struct __align__(Alignment) Name {                                           \
    T x, y, z, w;                                                              \
  };                                                                           \
  __SE_ANYWHERE Name make_##Name(T X, T Y, T Z, T W) { return {X, Y, Z, W}; }

#define __SE_VECTORS(Name, T)                                                  \
  struct Name##1 { T x; };                                                     \
  struct __align__(2 * sizeof(T)) Name##2 { T x, y; };                         \
  struct Name##3 { T x, y, z; };                                               \
  __SE_ANYWHERE Name##1 make_##Name##1(T X) { return {X}; }                    \
  __SE_ANYWHERE Name##2 make_##Name##2(T X, T Y) { return {X, Y}; }            \
  __SE_ANYWHERE Name##3 make_##Name##3(T X, T Y, T Z) { return {X, Y, Z}; }    \
  __SE_VECTOR4(Name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __SE_WIDE_VECTORS(Name, T)                                             \
  __SE_VECTORS(Name, T)                                                        \
  __SE_VECTOR4(Name##4_16a, T, 16)                                             \
  __SE_VECTOR4(Name##4_32a, T, 32)

__SE_VECTORS(char, signed char)
__SE_VECTORS(uchar, unsigned char)
__SE_VECTORS(short, short)
__SE_VECTORS(ushort, unsigned short)
__SE_VECTORS(int, int)
__SE_VECTORS(uint, unsigned)
__SE_VECTORS(float, float)
__SE_WIDE_VECTORS(long, long)
__SE_WIDE_VECTORS(ulong, unsigned long)
__SE_WIDE_VECTORS(longlong, long long)
__SE_WIDE_VECTORS(ulonglong, unsigned long long)
__SE_WIDE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __SE_MEMBER constexpr dim3(unsigned X = 1, unsigned Y = 1, unsigned Z = 1)
      : x(X), y(Y), z(Z) {}
  __SE_MEMBER constexpr dim3(uint3 V) : x(V.x), y(V.y), z(V.z) {}
  __SE_MEMBER constexpr operator uint3() const { return {x, y, z}; }
};

// Objects with properties rather than macros, because host code often has
// variables of these names.
#define __SE_AXIS(Register, Axis)                                              \
  __declspec(property(get = __get_##Axis)) unsigned Axis;                      \
  __SE_DEVICE unsigned __get_##Axis() {                                        \
    return __nvvm_read_ptx_sreg_##Register##_##Axis();                         \
  }
#define __SE_POSITION(Name, Register)                                          \
  struct __se_##Name {                                                         \
    __SE_AXIS(Register, x)                                                     \
    __SE_AXIS(Register, y)                                                     \
    __SE_AXIS(Register, z)                                                     \
    __device__ __forceinline__ operator uint3() const { return {x, y, z}; }    \
    __device__ __forceinline__ operator dim3() const { return {x, y, z}; }     \
  };                                                                           \
  static constexpr __device__ __se_##Name Name{};

__SE_POSITION(threadIdx, tid)
__SE_POSITION(blockIdx, ctaid)
__SE_POSITION(blockDim, ntid)
__SE_POSITION(gridDim, nctaid)
static constexpr __device__ int warpSize = 32;
