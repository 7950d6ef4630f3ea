/// \file
/// Conversions between C++ types, DType and the `cudaDataType` that NVIDIA's
/// libraries take. They need no device.

#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <library_types.h>

#include "streamexecutor/DType.h"
#include "streamexecutor/Error.h"

// The toolkit's own types. cuComplex is float2, and cuDoubleComplex double2.
// NOLINTBEGIN(readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct float2;
struct double2;
// NOLINTEND(readability-identifier-naming)

namespace streamexecutor {
namespace cuda {

/// Names for the 4-bit integers, of which C++ can make no objects.
struct Int4;
struct UInt4;

} // namespace cuda

namespace detail {

template <cudaDataType Code> struct CUDATypeOf {
  static_assert(static_cast<int>(Code) < 0,
                "no C++ type is known for this cudaDataType");
};

template <typename T> struct CUDACodeOf {
  static_assert(sizeof(T *) == 0, "this type has no cudaDataType");
};

#define SE_CUDA_TYPE(T, Value)                                                 \
  template <> struct CUDATypeOf<Value> {                                       \
    using Type = T;                                                            \
  };                                                                           \
  template <> struct CUDACodeOf<T> {                                           \
    static constexpr cudaDataType Code = Value;                                \
  };
#define SE_CUDA_TYPES(Part, Suffix)                                            \
  SE_CUDA_TYPE(Part, CUDA_R_##Suffix)                                          \
  SE_CUDA_TYPE(std::complex<Part>, CUDA_C_##Suffix)
SE_CUDA_TYPES(Half, 16F)
SE_CUDA_TYPES(BFloat16, 16BF)
SE_CUDA_TYPES(float, 32F)
SE_CUDA_TYPES(double, 64F)
SE_CUDA_TYPES(cuda::Int4, 4I)
SE_CUDA_TYPES(cuda::UInt4, 4U)
SE_CUDA_TYPES(std::int8_t, 8I)
SE_CUDA_TYPES(std::uint8_t, 8U)
SE_CUDA_TYPES(std::int16_t, 16I)
SE_CUDA_TYPES(std::uint16_t, 16U)
SE_CUDA_TYPES(std::int32_t, 32I)
SE_CUDA_TYPES(std::uint32_t, 32U)
SE_CUDA_TYPES(std::int64_t, 64I)
SE_CUDA_TYPES(std::uint64_t, 64U)
#undef SE_CUDA_TYPES
#undef SE_CUDA_TYPE

template <> struct CUDACodeOf<__half> : CUDACodeOf<Half> {};
template <> struct CUDACodeOf<__nv_bfloat16> : CUDACodeOf<BFloat16> {};
template <> struct CUDACodeOf<float2> : CUDACodeOf<std::complex<float>> {};
template <> struct CUDACodeOf<double2> : CUDACodeOf<std::complex<double>> {};
template <> struct CUDACodeOf<long long> : CUDACodeOf<std::int64_t> {};
template <>
struct CUDACodeOf<unsigned long long> : CUDACodeOf<std::uint64_t> {};
template <>
struct CUDACodeOf<char>
    : CUDACodeOf<std::conditional_t<std::is_signed_v<char>, std::int8_t,
                                    std::uint8_t>> {};

} // namespace detail

namespace cuda {

/// The value for an integer of 4 to 64 bits, Half, BFloat16, `float` or
/// `double`, for a `std::complex` of one of those, or for the toolkit's
/// `__half`, `__nv_bfloat16`, `cuComplex` or `cuDoubleComplex`. Any other type
/// does not compile.
template <typename T> constexpr cudaDataType toDataType() {
  return detail::CUDACodeOf<std::remove_cv_t<T>>::Code;
}

/// The reverse, which never gives one of the toolkit's types.
template <cudaDataType Code>
using TypeOf = typename detail::CUDATypeOf<Code>::Type;

/// Fails for Bool.
Expected<cudaDataType> toDataType(DType Type);

/// Fails for what arrays cannot hold: 4-bit integers, complex integers, complex
/// short floats, and floats of 8 bits or fewer.
Expected<DType> toDType(cudaDataType Code);

} // namespace cuda
} // namespace streamexecutor
