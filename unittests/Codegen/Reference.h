/// \file
/// What the IR's operations should give, in plain C++. A number is its bits.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "Codegen/IR.h"

namespace streamexecutor::test {

using detail::ir::Primitive;
using detail::ir::Scalar;
using Bits = std::uint64_t;
/// Absent where the IR leaves the result undefined.
using Outcome = std::optional<Bits>;

inline constexpr Scalar AllScalars[] = {Scalar::Bool, Scalar::I8,  Scalar::I16,
                                        Scalar::I32,  Scalar::I64, Scalar::U8,
                                        Scalar::U16,  Scalar::U32, Scalar::U64,
                                        Scalar::F32,  Scalar::F64};

Bits truncate(Scalar Of, Bits Number);
/// Exact for every type.
long double toReal(Scalar Of, Bits Number);
Bits fromReal(Scalar Of, long double Number);

/// Special values and seeded random ones. Each `Seed` gives another order.
Bits getSample(Scalar Of, std::size_t Index, unsigned Seed);

/// `Of` is the type of the last operand.
Outcome evaluate(Primitive Operation, Scalar Of, std::span<const Bits> Inputs);
Outcome evaluateConvert(Scalar From, Scalar To, Bits Number);

/// Equal, both NaN, or finite and at most `Ulps` floats apart.
bool isClose(Scalar Of, Bits Found, Bits Wanted, unsigned Ulps);

} // namespace streamexecutor::test
