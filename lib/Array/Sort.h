/// \file
/// Stable sorts, for the library's own use.

#pragma once

#include <cstdint>
#include <string_view>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// If the sort fails, both do.
struct Sorted {
  Array Keys;
  /// Int64: where along the axis each key came from.
  Array Positions;
};

/// Sorts Int64 keys on one axis that *must* lie in [0, Bound), looking only at
/// the bits that `Bound` needs. Both results are Int64, and may be pending
/// conversions of narrower arrays.
Sorted argsortBelow(std::string_view Operation, Array Keys, std::int64_t Bound);

} // namespace streamexecutor::detail
