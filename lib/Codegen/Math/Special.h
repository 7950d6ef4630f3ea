/// \file
/// The special functions of real floats that not every maths library has.

#pragma once

#include "Codegen/Math/Basics.h"

namespace streamexecutor::detail::math {

Value erfinv(Value X);
Value digamma(Value X);
Value besselJ0(Value X);
Value besselJ1(Value X);
Value besselY0(Value X);
Value besselY1(Value X);
Value besselI0(Value X);
Value besselI1(Value X);

} // namespace streamexecutor::detail::math
