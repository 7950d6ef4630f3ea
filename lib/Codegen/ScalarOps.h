/// \file
/// The elementwise operations, which ScalarOps.def lists.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "Codegen/Element.h"

namespace streamexecutor::detail {

enum class ScalarOp : std::uint8_t {
#define SE_SCALAR_OP(Id, ...) Id,
#include "Codegen/ScalarOps.def"
};

/// How an operation's types follow from the promoted type of its operands.
/// Unless noted, it computes in that type and gives it.
enum class TypeRule : std::uint8_t {
  Any,
  /// The first operand is a condition, and is not promoted with the others.
  Choice,
  NotBool,
  NotComplex,
  BoolAsInt8,
  BoolAsFloat,
  /// Not complex; Bool becomes Int8.
  RealNumber,
  /// Integers and Bool.
  Bitwise,
  /// The same; Bool becomes Int8.
  Shift,
  /// Integers and Bool become Float64.
  Quotient,
  /// Integers and Bool become the narrowest float that holds each operand.
  Inexact,
  /// The same, and not complex.
  RealFloat,
  /// A complex number gives the type of its parts.
  Part,
  /// The same after Inexact, except that Bool becomes Float64.
  Angle,
  /// As Any and NotComplex, but giving Bool.
  Test,
  RealTest,
  /// As Test; integers that no one type holds are compared as Int64 and UInt64.
  Comparison,
  /// Everything becomes Bool.
  Logical,
};

struct ScalarOpInfo {
  /// The public function's name.
  std::string_view Name;
  int Arity;
  /// Roughly the instructions that it takes for Float32.
  int Cost;
  /// Apart from the signs of zeros and the payloads of NaN.
  bool IsCommutative;
  TypeRule Rule;
};

const ScalarOpInfo &getInfo(ScalarOp Op);

/// The operands already have the types that the operation computes in.
Element emitScalarOp(ScalarOp Op, DType Result,
                     std::span<const Element> Operands);

} // namespace streamexecutor::detail
