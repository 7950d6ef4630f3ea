#include "streamexecutor/DType.h"

#include <ostream>

#include "Executor/DTypes.h"

namespace streamexecutor {

std::string_view getName(DType Type) {
  static constexpr std::string_view Names[] = {
      "bool",     "int8",    "int16",   "int32",     "int64",
      "uint8",    "uint16",  "uint32",  "uint64",    "float16",
      "bfloat16", "float32", "float64", "complex64", "complex128"};
  return detail::isValid(Type) ? Names[static_cast<std::size_t>(Type)]
                               : "invalid";
}

std::ostream &operator<<(std::ostream &Out, DType Type) {
  return Out << getName(Type);
}

} // namespace streamexecutor
