/// \file
/// Conditions on elements, which only the device can test.

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// Words the error, given one of the details. It must not hold an Array.
using FaultDescriber = std::function<Error(std::int64_t Detail)>;

/// Gives the elements of the Bool array `IsBad`. If any holds, every read of
/// the result, and of all that is computed from it, fails. Nothing blocks: the
/// test fuses into its consumers, which still run, and so must use the result
/// to stay within their memory, as in `where(Checked, 0, Index)`. `Detail` is
/// converted to Int64, and has `IsBad`'s shape.
Array makeCheck(std::string_view Operation, Array IsBad, Array Detail,
                FaultDescriber Describe);

/// The same for a check whose result the caller uses to hold back a write to
/// `Destination`. That storage then takes the failure as a refused write's.
Array makeWriteCheck(std::string_view Operation, const Array &Destination,
                     Array IsBad, Array Detail, FaultDescriber Describe);

/// Waits for the checks that the stored array `A` depends on, and gives the
/// first that failed. Whatever lets elements out of the library calls this.
Error awaitChecks(const Array &A);

} // namespace streamexecutor::detail
