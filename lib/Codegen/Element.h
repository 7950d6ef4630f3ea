/// \file
/// Array elements of any type, as IR values.

#pragma once

#include "Codegen/Builder.h"
#include "Executor/DTypes.h"

namespace streamexecutor::detail {

/// One element in each lane. The parts may differ in their lanes: a part with
/// one lane stands for all.
struct Element {
  DType Type = DType::Bool;
  /// A short float is held as the F32 of the same value.
  ir::Value Real = {};
  /// For complex types.
  ir::Value Imaginary = {};
  /// A short float's U16 bits, where they are known; storing prefers them.
  ir::Value Bits = {};
};

/// The IR type of `Element::Real` and `Element::Imaginary`.
ir::Scalar getValueScalar(DType Type);

/// The IR type in memory: U8 for Bool, U16 for a short float, and the type of
/// the parts for a complex number, which takes two.
ir::Scalar getStorageScalar(DType Type);

/// An element's parts as memory holds them.
struct StoredElement {
  ir::Value Real = {};
  ir::Value Imaginary = {};
};

Element decode(DType Type, const StoredElement &Stored);
StoredElement encode(const Element &Value);

/// NumPy's astype. Floats go to integers by truncation, saturating, with NaN
/// as 0; complex numbers go to real types by their real part, and to Bool by
/// both parts. Each conversion rounds once.
Element cast(const Element &Value, DType To);

} // namespace streamexecutor::detail
