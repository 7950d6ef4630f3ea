/// \file
/// Random bits as floats: F32 from U32 words, and F64 from U64. No maths
/// library takes part, so devices that round correctly give the same bits.

#pragma once

#include "Codegen/Draws/Philox.h"

namespace streamexecutor::detail::draws {

/// The word's highest `Digits` bits, as a fraction in [0, 1).
Value toFraction(Value Word, int Digits);

Value toExponential(Value Word);

/// Two independent values, by the Box-Muller transform.
std::array<Value, 2> toNormals(Value RadiusWord, Value AngleWord);

} // namespace streamexecutor::detail::draws
