#include "Codegen/ScalarOps.h"

#include <utility>

#include "Codegen/Math/Complex.h"
#include "Codegen/Math/Special.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;
using math::Complex;

enum ScalarOpTraits : std::uint8_t {
  Plain = 0,
  Commutes = 1,
  /// From short floats it gives a value that needs no rounding.
  Exact = 2,
};

Element toElement(const Element &X, DType Result, bool /*IsExact*/) {
  return cast(X, Result);
}
Element toElement(Complex Z, DType Result, bool /*IsExact*/) {
  return {Result, Z.Real, Z.Imaginary};
}
Element toElement(Value X, DType Result, bool IsExact) {
  if (isShortFloat(Result) && !IsExact)
    return cast({DType::Float32, X}, Result);
  return {Result, X};
}

template <typename T, std::size_t> using Repeated = T;

/// Calls the overload of `Emit` that suits the operands.
template <typename Emitter, std::size_t... I>
Element dispatch(Emitter Emit, std::index_sequence<I...> /*Positions*/,
                 std::span<const Element> Operands, DType Result, int Traits) {
  bool IsExact = Traits & Exact;
  if constexpr (std::is_invocable_v<Emitter, Repeated<Value, I>...>) {
    if constexpr (std::is_invocable_v<Emitter, Repeated<Complex, I>...>)
      if (isComplex(Operands[0].Type))
        return toElement(
            Emit(Complex{Operands[I].Real, Operands[I].Imaginary}...), Result,
            IsExact);
    return toElement(Emit(Operands[I].Real...), Result, IsExact);
  } else {
    return toElement(Emit(Operands[I]...), Result, IsExact);
  }
}

constexpr ScalarOpInfo Table[] = {
#define SE_SCALAR_OP(Id, Name, Arity, Rule, Cost, Traits, Emitter)             \
  {#Name, Arity, Cost, ((Traits) & Commutes) != 0, TypeRule::Rule},
#include "Codegen/ScalarOps.def"
};

} // namespace

const ScalarOpInfo &getInfo(ScalarOp Op) {
  return Table[static_cast<std::size_t>(Op)];
}

Element emitScalarOp(ScalarOp Op, DType Result,
                     std::span<const Element> Operands) {
  if (Op == ScalarOp::Divide && isShortFloat(Result) &&
      Operands[1].Real.getLanes() < Operands[0].Real.getLanes())
    return toElement(
        math::divideShortFloats(Operands[0].Real, Operands[1].Real, Result),
        Result, /*IsExact=*/false);
  switch (Op) {
#define SE_SCALAR_OP(Id, Name, Arity, Rule, Cost, Traits, Emitter)             \
  case ScalarOp::Id:                                                           \
    return dispatch(                                                           \
        [](auto... X) -> decltype(math::Emitter(X...)) {                       \
          return math::Emitter(X...);                                          \
        },                                                                     \
        std::make_index_sequence<Arity>(), Operands, Result, Traits);
#include "Codegen/ScalarOps.def"
  }
  return {};
}

} // namespace streamexecutor::detail
