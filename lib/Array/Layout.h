/// \file
/// How an array's elements lie in its storage, and arithmetic on shapes.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "streamexecutor/DType.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/array/Shape.h"

namespace streamexecutor::detail {

using Strides = absl::InlinedVector<std::int64_t, 6>;

/// Element (i, j, ...) is at `Offset + i * Steps[0] + j * Steps[1] + ...`, in
/// units of `Type`, which need not be the type that the storage was made with.
struct Layout {
  /// Row-major from the start.
  static Layout packed(const Shape &Extents, DType Type);

  /// Whether the elements are consecutive, in row-major order.
  bool isContiguous() const;
  /// Stretched to `Target`, with steps of 0; nothing if it does not fit.
  std::optional<Layout> broadcastTo(const Shape &Target) const;

  Shape Extents;
  Strides Steps;
  std::int64_t Offset = 0;
  DType Type = DType::Float32;
  bool IsReadOnly = false;
};

/// For shapes that have passed checkShape.
inline std::int64_t countElements(const Shape &Extents) {
  std::int64_t Count = 1;
  for (std::int64_t Extent : Extents)
    Count *= Extent;
  return Count;
}

/// Refuses an invalid type, negative extents, too many axes, and a byte count
/// that overflows even if an extent of 0 hides that.
Error checkShape(const Shape &Extents, DType Type);

std::optional<Shape> broadcastShapes(const Shape &A, const Shape &B);

/// "()", "(3,)", "(2, 3)".
std::string format(const Shape &Extents);

} // namespace streamexecutor::detail
