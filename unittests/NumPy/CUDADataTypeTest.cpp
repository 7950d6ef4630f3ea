#include "streamexecutor/platforms/cuda/CUDADataTypes.h"

#include "Common/TestSupport.h"

namespace streamexecutor::test {
namespace {

using cuda::toDataType;
using cuda::toDType;

template <typename T, cudaDataType Real, cudaDataType Complex>
constexpr bool correspond() {
  return toDataType<T>() == Real && toDataType<std::complex<T>>() == Complex &&
         std::is_same_v<cuda::TypeOf<Real>, T> &&
         std::is_same_v<cuda::TypeOf<Complex>, std::complex<T>>;
}

static_assert(correspond<Half, CUDA_R_16F, CUDA_C_16F>());
static_assert(correspond<BFloat16, CUDA_R_16BF, CUDA_C_16BF>());
static_assert(correspond<float, CUDA_R_32F, CUDA_C_32F>());
static_assert(correspond<double, CUDA_R_64F, CUDA_C_64F>());
static_assert(correspond<cuda::Int4, CUDA_R_4I, CUDA_C_4I>());
static_assert(correspond<cuda::UInt4, CUDA_R_4U, CUDA_C_4U>());
static_assert(correspond<std::int8_t, CUDA_R_8I, CUDA_C_8I>());
static_assert(correspond<std::uint8_t, CUDA_R_8U, CUDA_C_8U>());
static_assert(correspond<std::int16_t, CUDA_R_16I, CUDA_C_16I>());
static_assert(correspond<std::uint16_t, CUDA_R_16U, CUDA_C_16U>());
static_assert(correspond<std::int32_t, CUDA_R_32I, CUDA_C_32I>());
static_assert(correspond<std::uint32_t, CUDA_R_32U, CUDA_C_32U>());
static_assert(correspond<std::int64_t, CUDA_R_64I, CUDA_C_64I>());
static_assert(correspond<std::uint64_t, CUDA_R_64U, CUDA_C_64U>());
static_assert(toDataType<const long long>() == CUDA_R_64I);
static_assert(toDataType<__half>() == CUDA_R_16F);
static_assert(toDataType<__nv_bfloat16>() == CUDA_R_16BF);
static_assert(toDataType<float2>() == CUDA_C_32F);
static_assert(toDataType<double2>() == CUDA_C_64F);

TEST(CUDADataType, ConvertsBothWaysForEveryNumericDType) {
  std::pair<DType, cudaDataType> Pairs[] = {
      {DType::Int8, CUDA_R_8I},       {DType::Int16, CUDA_R_16I},
      {DType::Int32, CUDA_R_32I},     {DType::Int64, CUDA_R_64I},
      {DType::UInt8, CUDA_R_8U},      {DType::UInt16, CUDA_R_16U},
      {DType::UInt32, CUDA_R_32U},    {DType::UInt64, CUDA_R_64U},
      {DType::Float16, CUDA_R_16F},   {DType::BFloat16, CUDA_R_16BF},
      {DType::Float32, CUDA_R_32F},   {DType::Float64, CUDA_R_64F},
      {DType::Complex64, CUDA_C_32F}, {DType::Complex128, CUDA_C_64F}};
  for (auto [Type, Code] : Pairs) {
    EXPECT_EQ(valueOf(toDataType(Type)), Code);
    EXPECT_EQ(valueOf(toDType(Code)), Type);
  }
}

TEST(CUDADataType, NamesWhatHasNoEquivalent) {
  EXPECT_THAT(toDataType(DType::Bool), failsWith("bool", "uint8"));
  EXPECT_THAT(toDataType(static_cast<DType>(99)), failsWith("invalid"));
  EXPECT_THAT(toDType(CUDA_C_16F), failsWith("CUDA_C_16F", "no DType"));
  EXPECT_THAT(toDType(CUDA_R_4U), failsWith("CUDA_R_4U"));
  EXPECT_THAT(toDType(static_cast<cudaDataType>(28)), failsWith("28"));
  int Refused = 0;
  for (int Code = 0; Code < 28; ++Code)
    Refused += !toDType(static_cast<cudaDataType>(Code));
  EXPECT_EQ(Refused, 14);
}

} // namespace
} // namespace streamexecutor::test
