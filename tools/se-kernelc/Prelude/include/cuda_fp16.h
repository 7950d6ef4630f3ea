/// \file
/// Stands in for the toolkit's header of half-precision numbers.

#pragma once
#pragma clang system_header

#include "se_cuda_float16.h"

#define __CUDA_FP16_TYPES_EXIST__
__SE_FLOAT16(__half, __half2, 10, half)
using half = __half;
using half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
