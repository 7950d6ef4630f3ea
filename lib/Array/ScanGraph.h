/// \file
/// Adds a scan to the graph. A long axis is cut into splits: a reduction totals
/// each, a shorter scan turns the totals into carries, and the scan proper
/// starts each split from its carry. All of it stays pending.

#pragma once

#include <functional>
#include <optional>

#include "Array/Graph.h"

namespace streamexecutor::detail {

struct ScanRule {
  ReduceOp Op;
  /// For ReduceOp::Custom.
  const std::function<Array(Array, Array)> *Combine = nullptr;
  /// For ReduceOp::KeyedSum: Int64, of the source's shape.
  Array Keys = {};
};

struct Scanned {
  Array Running;
  /// The result at the end of each split but the last, if there are several.
  std::optional<Array> Carry = {};
  /// Where the last split starts.
  std::int64_t LastSplit = 0;
};

/// The result has the type that the source is converted to.
Scanned makeScan(std::string_view Operation, ScanRule Rule, Input Source,
                 std::size_t Axis);

/// Says of a new reduction that a scan will pass over all that it reads part
/// of, and so can be left to make the checks there.
Array markAsPrelude(Array Reduction);

} // namespace streamexecutor::detail
