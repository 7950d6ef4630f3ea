/// \file
/// The table of elementwise operations.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "Codegen/Element.h"

namespace streamexecutor::detail {

enum class ScalarOp : std::uint8_t {
  /// To the result's type, which may be the operand's own.
  Cast,
  Real,
  Imag,
};

struct ScalarOpInfo {
  /// The public function's name.
  std::string_view Name;
  int Arity;
  /// Roughly the instructions that it takes for Float32.
  int Cost;
  bool IsCommutative;
};

const ScalarOpInfo &getInfo(ScalarOp Op);

/// The operands already have the types that the operation computes in.
Element emitScalarOp(ScalarOp Op, DType Result,
                     std::span<const Element> Operands);

} // namespace streamexecutor::detail
