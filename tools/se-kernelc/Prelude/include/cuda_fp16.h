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
