/// \file
/// Pitched copies within host memory.

#pragma once

#include <cstddef>

namespace streamexecutor::detail {

struct PitchedPointer {
  std::byte *Start;
  std::size_t RowPitch;
  std::size_t PlanePitch;
};

/// Copies between boxes that do not overlap, on several threads if it is large.
void copyBox(PitchedPointer From, PitchedPointer To, std::size_t RowBytes,
             std::size_t Rows, std::size_t Planes);

} // namespace streamexecutor::detail
