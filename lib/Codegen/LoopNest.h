/// \file
/// A region's loops as fusion finds them, and their simplest form.

#pragma once

#include <cstdint>
#include <vector>

#include "Codegen/Region.h"

namespace streamexecutor::detail {

struct Loop {
  enum class Kind : std::uint8_t { Outer, Row, Serial };

  std::int64_t Extent = 1;
  Kind Class = Kind::Outer;
};

/// An element number for each iteration of the loops.
struct Walk {
  /// Loops that were opened later than the walk was made leave it in place.
  std::int64_t getStride(std::size_t Loop) const {
    return Loop < Strides.size() ? Strides[Loop] : 0;
  }

  std::int64_t Offset = 0;
  absl::InlinedVector<std::int64_t, 6> Strides = {};
};

/// All that fusion says about a kernel. It is filled again for each, and then
/// allocates nothing.
struct Region {
  void clear();

  /// Turns the row into a serial loop, if it has at most `Longest` elements and
  /// only feeds one reduction. Before simplifyLoops.
  void nestRow(std::int64_t Longest);

  /// Orders the loops to follow memory and merges those that it can. Sets the
  /// ranks, the strides and the extents, and turns each port's `Walk` from an
  /// index into `Walks` into a row of strides.
  void simplifyLoops();

  /// The elements that a port touches. After simplifyLoops.
  std::int64_t countTouched(const Port &P) const;

  std::vector<Loop> Loops;
  std::vector<Walk> Walks;
  /// Whether a reduction or a scan runs along a row.
  bool HasRow = false;
  /// For a scan: what chooseScanSplit gave. Else 0.
  std::int64_t ScanSplit = 0;
  /// If not 0, an atomic scatter's offsets lie in [0, Bins).
  std::int64_t Bins = 0;
  /// Whether some row reduction must see its elements in order.
  bool IsOrdered = false;
  /// Whether several ports read the same array, as a stencil's do.
  bool ReadsTwice = false;

  KernelStructure Structure;
  RegionNumbers Numbers;
};

} // namespace streamexecutor::detail
