/// \file
/// The one table that types and spells each Primitive.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "Codegen/IR.h"

namespace streamexecutor::detail::ir {

/// The operand types that a primitive takes.
enum class Domain : std::uint8_t {
  Any,
  Numbers,
  IntegersAndBool,
  Integers,
  Floats,
  OnlyF32,
  OnlyU16
};

/// The type that it gives.
enum class Yield : std::uint8_t { Same, Bool, F32, U16 };

struct PrimitiveInfo {
  Primitive Id;
  std::string_view Name;
  int Arity;
  /// Select's condition is a Bool whatever this says.
  Domain Takes;
  Yield Gives;

  /// An expression in C, of the operands $0, $1 and $2.
  std::string_view CExpression = {};
  /// For floats, the function of C's maths library to use instead.
  std::string_view CFunction = {};

  /// An LLVM instruction or intrinsic for each kind of operand; Bool counts as
  /// unsigned. Without one, `CFunction` is called.
  std::string_view LLVMFloat = {};
  std::string_view LLVMSigned = {};
  std::string_view LLVMUnsigned = {};

  bool accepts(Scalar Operands) const;
  Scalar getResult(Scalar Operands) const;
};

/// In the order of the enumeration.
std::span<const PrimitiveInfo> getPrimitives();

inline const PrimitiveInfo &getInfo(Primitive Operation) {
  return getPrimitives()[static_cast<std::size_t>(Operation)];
}

} // namespace streamexecutor::detail::ir
