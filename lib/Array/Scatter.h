/// \file
/// Writes at computed positions, for the library's own use.

#pragma once

#include <cstdint>
#include <string_view>

#include "Array/Graph.h"

namespace streamexecutor::detail {

enum class ScatterMode : std::uint8_t {
  /// No two indices are equal, or those that are bring equal values.
  Distinct,
  /// Of equal indices, the last wins.
  Last,
  /// Adds, with the same bits on every run.
  Add
};

/// Writes `Values`, converted and broadcast, to what takeUnchecked would read,
/// except that a negative index writes nothing. Indices and values fuse into
/// the write. A failure also refuses the write, as `write` does.
Error scatterUnchecked(std::string_view Operation, const Array &Destination,
                       Array Indices, std::size_t Axis, Array Values,
                       ScatterMode Mode);

/// The elements of `Values` where `Mask`, a Bool array of the same shape,
/// holds. Waits for their count.
Array compact(std::string_view Operation, Array Values, Array Mask);

} // namespace streamexecutor::detail
