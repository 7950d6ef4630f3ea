/// \file
/// Adds up Float32 values by key with integer atomics, so that their order does
/// not matter and nothing has to be sorted.

#pragma once

#include <cstdint>
#include <string_view>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// Whether the device can, in no more memory than a sort of the keys takes.
bool canSumExactly(const Device &On, std::int64_t ValueCount,
                   std::int64_t KeyCount);

/// The Float64 total for each key below `KeyCount`. `Keys` is Int64, and has
/// the shape of `Values`; a negative one leaves its value out.
Array sumExactly(std::string_view Operation, Array Keys, Array Values,
                 std::int64_t KeyCount);

} // namespace streamexecutor::detail
