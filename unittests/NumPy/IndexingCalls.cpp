/// \file
/// Indexing with arrays, and scans, as cases call them. A write gives its
/// destination.

#include "NumPy/Interpreter.h"

namespace streamexecutor::test {
namespace {

std::vector<Index> collectIndices(Call C, std::size_t First) {
  std::vector<Index> Indices;
  for (std::size_t I = First; I < C.size(); ++I)
    Indices.push_back(C[I].isArray() ? Index(C[I].array()) : C[I].index());
  return Indices;
}

Results callSelect(Call C) {
  std::vector<Index> Indices = collectIndices(C, 1);
  Array Selected = C[0].array()(std::span<const Index>(Indices));
  return Selected;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
/// `set(Destination, Value, Indices...)`, and the like for compound operators.
#define SE_WRITE(Name, Symbol)                                                 \
  {Name, [](Call C) -> Results {                                               \
     Array Destination = C[0].array();                                         \
     std::vector<Index> Indices = collectIndices(C, 2);                        \
     Destination(std::span<const Index>(Indices)) Symbol C[1].operand();       \
     return Destination;                                                       \
   }},
// NOLINTEND(bugprone-macro-parentheses)

/// An error that is returned must have failed the destination too.
#define SE_WRITER(Name, ...)                                                   \
  {#Name, [](Call C) -> Results {                                              \
     Array Destination = C[0].array();                                         \
     consumeError(Name(Destination, C[1].array(), __VA_ARGS__));               \
     return Destination;                                                       \
   }},

detail::OptionalDType findOptionalType(Call C) {
  return C.size() > 2 ? detail::OptionalDType(C[2].type()) : std::nullopt;
}

Results callScan(Call C) {
  auto Combine = [&](Array X, Array Y) {
    if (C[1].is("lastNonzero"))
      return where(Y, Y, std::move(X));
    if (C[1].is("bitwiseXor"))
      return bitwiseXor(std::move(X), std::move(Y));
    return add(std::move(X), std::move(Y));
  };
  if (C.size() > 3)
    return scan(C[0].array(), Combine, C[2].axis(),
                Initial(C[3].number().value()));
  return scan(C[0].array(), Combine, C[2].axis());
}

// clang-format off
const FunctionTable Functions = {
  {"select", callSelect},
  SE_WRITE("set", =) SE_WRITE("set_add", +=) SE_WRITE("set_sub", -=)
  SE_WRITE("set_mul", *=) SE_WRITE("set_truediv", /=) SE_WRITE("set_mod", %=)
  SE_WRITE("set_and", &=) SE_WRITE("set_or", |=) SE_WRITE("set_xor", ^=)
  SE_WRITE("set_lshift", <<=) SE_WRITE("set_rshift", >>=)
  SE_WRITER(put, C[2].operand())
  SE_WRITER(putAlongAxis, C[2].operand(), C[3].integer())
  SE_WRITER(scatterAdd, C[2].operand(), C[3].integer())
  SE_ENTRY("take", C.size() > 2
                       ? take(C[0].array(), C[1].array(), C[2].integer())
                       : take(C[0].array(), C[1].array()))
  SE_ENTRY("takeAlongAxis",
           takeAlongAxis(C[0].array(), C[1].array(), C[2].integer()))
  SE_ENTRY("nonzero", nonzero(C[0].array()))
  SE_ENTRY("flatnonzero", flatnonzero(C[0].array()))
  SE_ENTRY("argwhere", argwhere(C[0].array()))
  SE_ENTRY("findFirst", C.size() > 1 ? findFirst(C[0].array(), C[1].integer())
                                     : findFirst(C[0].array()))
  SE_ENTRY("searchsorted",
           searchsorted(C[0].array(), C[1].operand(),
                        C[2].is("Right") ? Side::Right : Side::Left))
  SE_ENTRY("cumsum", cumsum(C[0].array(), C[1].axis(), findOptionalType(C)))
  SE_ENTRY("cumprod", cumprod(C[0].array(), C[1].axis(), findOptionalType(C)))
  SE_ENTRY("cummin", cummin(C[0].array(), C[1].axis()))
  SE_ENTRY("cummax", cummax(C[0].array(), C[1].axis()))
  {"scan", callScan},
};
// clang-format on

} // namespace
} // namespace streamexecutor::test
