#include "streamexecutor/platforms/cuda/CUDADataTypes.h"

#include <optional>
#include <string_view>

#include "Support/Errors.h"

namespace streamexecutor::cuda {
namespace {

struct Equivalence {
  cudaDataType Code;
  std::string_view Name;
  std::optional<DType> Type;
};

template <cudaDataType Code> constexpr std::optional<DType> findDType() {
  if constexpr (ElementType<TypeOf<Code>>)
    return getDType<TypeOf<Code>>();
  return std::nullopt;
}

#define SE_ROW(Code)                                                           \
  Equivalence { Code, #Code, findDType<Code>() }
#define SE_ROWS(Suffix) SE_ROW(CUDA_R_##Suffix), SE_ROW(CUDA_C_##Suffix)
constexpr Equivalence Table[] = {
    SE_ROWS(16F), SE_ROWS(16BF), SE_ROWS(32F), SE_ROWS(64F), SE_ROWS(4I),
    SE_ROWS(4U),  SE_ROWS(8I),   SE_ROWS(8U),  SE_ROWS(16I), SE_ROWS(16U),
    SE_ROWS(32I), SE_ROWS(32U),  SE_ROWS(64I), SE_ROWS(64U)};

} // namespace

Expected<cudaDataType> toDataType(DType Type) {
  for (const Equivalence &Row : Table)
    if (Row.Type == Type)
      return Row.Code;
  return detail::invalidArgument(
      "toDataType: the element type ", getName(Type), " has no cudaDataType",
      Type == DType::Bool ? "; view the array as uint8" : "");
}

Expected<DType> toDType(cudaDataType Code) {
  std::string Name = detail::concat("cudaDataType ", static_cast<int>(Code));
  for (const Equivalence &Row : Table) {
    if (Row.Code == Code && Row.Type)
      return *Row.Type;
    if (Row.Code == Code)
      Name = Row.Name;
  }
  return detail::invalidArgument(
      "toDType: ", Name,
      " has no DType: arrays hold real numbers of 16 to 64 bits, 8-bit "
      "integers, and complex numbers made of float or double");
}

} // namespace streamexecutor::cuda
