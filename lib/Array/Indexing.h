/// \file
/// Takes a list of indices apart.

#pragma once

#include <span>
#include <vector>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// An index that is an array, and the axes that it picks along.
struct Picker {
  bool isMask() const { return Indices.getDType() == DType::Bool; }

  Array Indices;
  std::size_t AxisCount;
  /// The first of them, in the array that was indexed.
  std::size_t Axis;
};

struct PickerList {
  std::vector<Picker> Each;
  /// Where the picked axes start, one picker's after another's.
  std::size_t Place = 0;
};

/// Applies all but the arrays, and moves the axes that those pick along to
/// where NumPy puts what they pick.
Error applyIndices(Layout &Whole, std::span<const Index> Indices,
                   PickerList &Found);

Error checkIndexType(const Array &Indices);

} // namespace streamexecutor::detail
