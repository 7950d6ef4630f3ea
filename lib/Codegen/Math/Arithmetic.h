/// \file
/// NumPy's arithmetic, rounding and comparisons on Bool, integers and real
/// floats. Integers wrap, and every input has a defined result.

#pragma once

#include "Codegen/Element.h"
#include "Codegen/Math/Basics.h"

namespace streamexecutor::detail::math {

/// The ends of a type's order: infinities, for floats.
Value getLowest(ir::Builder &B, ir::Scalar Type);
Value getHighest(ir::Builder &B, ir::Scalar Type);

Value add(Value A, Value B);
Value subtract(Value A, Value B);
Value multiply(Value A, Value B);
inline Value divide(Value A, Value B) { return A / B; }
/// Rounds to the short float `Type` as the quotient of two of those does. It
/// divides only 1 by `B`, which saves time where many elements share that.
Value divideShortFloats(Value A, Value B, DType Type);
Value negative(Value X);
Value absolute(Value X);
Value sign(Value X);
inline Value square(Value X) { return multiply(X, X); }
Value reciprocal(Value X);
Value pow(Value Base, Value Exponent);
Element multiplyAdd(const Element &A, const Element &B, const Element &C);
Value logaddexp(Value A, Value B);

/// Integer division by zero gives 0.
Value floorDivide(Value A, Value B);
Value remainder(Value A, Value B);
Value fmod(Value A, Value B);

Value floor(Value X);
Value ceil(Value X);
Value trunc(Value X);
Value round(Value X);
Element nextafter(const Element &From, const Element &Toward);

inline Value bitwiseAnd(Value A, Value B) { return A & B; }
inline Value bitwiseOr(Value A, Value B) { return A | B; }
inline Value bitwiseXor(Value A, Value B) { return A ^ B; }
inline Value bitwiseInvert(Value X) { return ~X; }
/// A count that is negative or too large shifts every bit out.
Value shiftLeft(Value X, Value Count);
Value shiftRight(Value X, Value Count);

Value isnan(Value X);
Value isinf(Value X);
Value isfinite(Value X);
Value signbit(Value X);

/// These also compare an I64 with a U64.
Value equal(Value A, Value B);
Value notEqual(Value A, Value B);
Value less(Value A, Value B);
Value lessEqual(Value A, Value B);

/// NaN wins; of two zeros, the second.
Value minimum(Value A, Value B);
Value maximum(Value A, Value B);
/// NaN loses.
Value fmin(Value A, Value B);
Value fmax(Value A, Value B);

inline Element same(const Element &X) { return X; }
Element where(const Element &If, const Element &Then, const Element &Else);

} // namespace streamexecutor::detail::math
