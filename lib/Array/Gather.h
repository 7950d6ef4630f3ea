/// \file
/// Reads at computed positions, for the library's own use. They are pending
/// values that fuse with their indices and their consumers; the array that is
/// read is stored first. Indices are Int64 and *must* lie in [0, extent).

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// As take.
Array takeUnchecked(std::string_view Operation, Array A, Array Indices,
                    std::size_t Axis);

/// As takeAlongAxis, along several axes at once. `Indices` has an entry for
/// each axis; each array there has `A`'s rank. They broadcast with each other
/// and with the axes that have none.
Array takeAlongUnchecked(std::string_view Operation, Array A,
                         std::span<std::optional<Array>> Indices);

/// Counts from 0 along one axis of `Rank`; the others have extent 1.
Array makeCoordinates(std::string_view Operation, std::int64_t Extent,
                      std::size_t Axis, std::size_t Rank, const Device &On);

} // namespace streamexecutor::detail
