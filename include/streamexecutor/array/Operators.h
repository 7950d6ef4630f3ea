/// \file
/// Operators on arrays, each the same as a function in Elementwise.h.

#pragma once

#include "streamexecutor/array/Handle.h"

namespace streamexecutor {

Array operator+(Array X);
Array operator-(Array X);
Array operator~(Array X);

// Every overload has an Array parameter, so none captures other expressions.
#define SE_DECLARE_OPERATOR(Symbol)                                            \
  Array operator Symbol(Array A, Array B);                                     \
  Array operator Symbol(Array A, const Scalar &B);                             \
  Array operator Symbol(const Scalar &A, Array B);
// clang-format off
SE_DECLARE_OPERATOR(+)
SE_DECLARE_OPERATOR(-)
SE_DECLARE_OPERATOR(*)
SE_DECLARE_OPERATOR(/) // True division.
SE_DECLARE_OPERATOR(%) // With the sign of the divisor.
SE_DECLARE_OPERATOR(&)
SE_DECLARE_OPERATOR(|)
SE_DECLARE_OPERATOR(^)
SE_DECLARE_OPERATOR(<<)
SE_DECLARE_OPERATOR(>>)
SE_DECLARE_OPERATOR(==)
SE_DECLARE_OPERATOR(!=)
SE_DECLARE_OPERATOR(<)
SE_DECLARE_OPERATOR(<=)
SE_DECLARE_OPERATOR(>)
SE_DECLARE_OPERATOR(>=)
// clang-format on
#undef SE_DECLARE_OPERATOR

/// \name Compound assignment
/// These write into the storage of `A`, which may be a view. As in NumPy, the
/// result must have the shape of `A` and a type of no higher kind, so integers
/// refuse `+= 0.5` and `/= 2`. A refusal fails `A` until Array::takeError.
/// @{
const Array &operator+=(const Array &A, ArrayOrScalar B);
const Array &operator-=(const Array &A, ArrayOrScalar B);
const Array &operator*=(const Array &A, ArrayOrScalar B);
const Array &operator/=(const Array &A, ArrayOrScalar B);
const Array &operator%=(const Array &A, ArrayOrScalar B);
const Array &operator&=(const Array &A, ArrayOrScalar B);
const Array &operator|=(const Array &A, ArrayOrScalar B);
const Array &operator^=(const Array &A, ArrayOrScalar B);
const Array &operator<<=(const Array &A, ArrayOrScalar B);
const Array &operator>>=(const Array &A, ArrayOrScalar B);
/// @}

/// \name Compound assignment through arrays of indices
/// As in NumPy, an element that is picked twice changes once; see scatterAdd.
/// @{
void operator+=(SelectedArray &&A, ArrayOrScalar B);
void operator-=(SelectedArray &&A, ArrayOrScalar B);
void operator*=(SelectedArray &&A, ArrayOrScalar B);
void operator/=(SelectedArray &&A, ArrayOrScalar B);
void operator%=(SelectedArray &&A, ArrayOrScalar B);
void operator&=(SelectedArray &&A, ArrayOrScalar B);
void operator|=(SelectedArray &&A, ArrayOrScalar B);
void operator^=(SelectedArray &&A, ArrayOrScalar B);
void operator<<=(SelectedArray &&A, ArrayOrScalar B);
void operator>>=(SelectedArray &&A, ArrayOrScalar B);
/// @}

} // namespace streamexecutor
