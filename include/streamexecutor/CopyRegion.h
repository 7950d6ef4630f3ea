/// \file
/// The shape of a 2-D or 3-D copy.

#pragma once

#include <cstddef>

namespace streamexecutor {

/// A box to copy, given in place of a count. All sizes are in elements. Each
/// side starts at its first element: slice it to start elsewhere.
struct CopyRegion {
  /// Distances between the starts of rows and of planes; 0 means packed.
  /// `Plane` must be a multiple of `Row`.
  struct Pitch {
    std::size_t Row = 0;
    std::size_t Plane = 0;
  };

  std::size_t Width = 0;
  std::size_t Height = 1;
  std::size_t Depth = 1;
  Pitch Source = {};
  Pitch Destination = {};
};

} // namespace streamexecutor
