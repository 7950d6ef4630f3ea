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

struct SortRequest {
  std::size_t Axis = 0;
  bool IsDescending = false;
  /// At least one of these holds. A result that is not wanted is left empty.
  bool WantsKeys = false;
  bool WantsPositions = false;
  /// If not 0, the keys are unsigned, and have no more bits than this.
  int KeyBits = 0;
};

/// The results are row-major, and have `A`'s shape.
Sorted sortAlong(std::string_view Operation, Array A,
                 const SortRequest &Request);

/// Sorts Int64 keys on one axis that *must* lie in [0, Bound), looking only at
/// the bits that `Bound` needs. Both results are Int64, and may be pending
/// conversions of narrower arrays.
Sorted argsortBelow(std::string_view Operation, Array Keys, std::int64_t Bound);

} // namespace streamexecutor::detail
