/// \file
/// Stands in for the toolkit's header of bfloat16 numbers.

#pragma once
#pragma clang system_header

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__
__SE_FLOAT16(__nv_bfloat16, __nv_bfloat162, 7, bfloat16)
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
