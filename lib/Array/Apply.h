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

/// Fails as the first failed operand has, or else with `Reason`.
Array refuse(std::string_view Operation, Arguments All, const Error &Reason);

} // namespace streamexecutor::detail
