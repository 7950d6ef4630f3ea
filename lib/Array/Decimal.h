/// \file
/// Finite floating-point numbers as decimal text, whatever the locale.

#pragma once

#include <optional>
#include <string>

#include "streamexecutor/DType.h"

namespace streamexecutor::detail {

enum class Notation : bool { Positional, Scientific };

/// A magnitude: `Whole.Fraction`, times ten to the `Exponent`.
struct Decimal {
  std::string Whole;
  std::string Fraction;
  int Exponent = 0;
};

/// `Value` rounded to the real floating-point type `Type`.
double roundTo(DType Type, double Value);

/// Correctly rounded to exactly `Places` digits after the point.
Decimal toRoundedDecimal(double Value, Notation Form, int Places);

/// The fewest digits that read back as `Value` in `Type`.
Decimal toShortestDecimal(double Value, DType Type, Notation Form);

} // namespace streamexecutor::detail
