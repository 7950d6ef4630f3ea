/// \file
/// Elementwise operations on arrays and numbers, with NumPy's choice of types.

#pragma once

#include <initializer_list>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// As many as the operation takes.
using Arguments = std::initializer_list<ArrayOrScalar *>;

/// The type that the arguments promote to. Numbers are weak.
DType promote(std::span<ArrayOrScalar *const> All);

/// Moves the arrays out of `All`. Errors start with `Operation`.
Array apply(std::string_view Operation, ScalarOp Op, Arguments All);

inline Array apply(ScalarOp Op, Arguments All) {
  return apply(getInfo(Op).Name, Op, All);
}

/// What `Old op= Operand` stores, before it is converted; a failed array if
/// NumPy would refuse that.
Array computeUpdate(std::string_view Operation, ScalarOp Op, Array Old,
                    ArrayOrScalar &Operand);

/// What writing `Source` to elements of this type stores. It is a failed array
/// for a number that does not fit.
Input toInput(std::string_view Operation, ArrayOrScalar Source, DType Type);

/// Fails as the first failed operand has, or else with `Reason`.
Array refuse(std::string_view Operation, Arguments All, const Error &Reason);

} // namespace streamexecutor::detail
