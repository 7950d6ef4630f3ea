/// \file
/// Sorting, and the functions on sets that are built on it.
///
/// Every sort is stable, in either direction. NaN of either sign comes last in
/// both, and -0 equals +0; elements keep their bits. Complex numbers compare by
/// their real parts, then by their imaginary parts; after them come those whose
/// imaginary part is NaN, then those whose real part is, then those with both.

#pragma once

#include <cstdint>

#include "streamexecutor/array/Arguments.h"
#include "streamexecutor/array/Handle.h"

namespace streamexecutor {

enum class SortOrder : std::uint8_t { Ascending, Descending };

/// \name Sorting
/// Along one axis, or with `None` along the flattened array. The work is
/// enqueued at once, and nothing waits for it.
/// @{
Array sort(Array A, detail::OptionalAxis Axis = -1,
           SortOrder Order = SortOrder::Ascending);
Array sort(Array A, SortOrder Order);
/// The Int64 positions that the sorted elements come from.
Array argsort(Array A, detail::OptionalAxis Axis = -1,
              SortOrder Order = SortOrder::Ascending);
Array argsort(Array A, SortOrder Order);
/// @}

struct TopKResult {
  Array Values;
  Array Indices;
};

/// \name topK
/// The first `K` of what sort and argsort give: by default the largest, and
/// with SortOrder::Ascending the smallest. `K` is at most the axis' extent.
///
///     auto [Values, Indices] = topK(Scores, 5);
/// @{
TopKResult topK(Array A, detail::AnyInteger K, detail::OptionalAxis Axis = -1,
                SortOrder Order = SortOrder::Descending);
TopKResult topK(Array A, detail::AnyInteger K, SortOrder Order);
/// @}

struct UniqueCountsResult {
  Array Values;
  Array Counts;
};

struct UniqueInverseResult {
  Array Values;
  /// In the input's shape: where each element is among the values.
  Array InverseIndices;
};

struct UniqueAllResult {
  Array Values;
  /// Where each value first occurs in the flattened input.
  Array Indices;
  Array InverseIndices;
  Array Counts;
};

/// \name Distinct elements
/// The values have one axis, and ascend; indices and counts are Int64. These
/// wait for the number of values, which is their shape.
/// @{
/// All NaNs count as one value.
Array unique(Array A);
/// Here and below, each NaN is a value of its own.
Array uniqueValues(Array A);
UniqueCountsResult uniqueCounts(Array A);
UniqueInverseResult uniqueInverse(Array A);
UniqueAllResult uniqueAll(Array A);
/// @}

/// For each of `Elements`, whether it equals any of `Candidates`.
Array isin(Array Elements, Array Candidates);

} // namespace streamexecutor
