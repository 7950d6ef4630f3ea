/// \file
/// Between DLPack's description of elements and the library's.

#pragma once

#include <cstdint>

#include <dlpack/dlpack.h>

#include "Array/Layout.h"

namespace streamexecutor::detail {

DLDataType toDLPackType(DType Type);

struct TensorLayout {
  /// Checks the type, the shape and the strides. Ignores the data's place.
  /// CuPy turns a negative stride into a huge one, whose bytes wrap around to
  /// the right number; `AllowsWrapping` accepts that.
  static Expected<TensorLayout> read(const DLTensor &Tensor,
                                     bool AllowsWrapping);

  /// Counts from the element at the lowest address. It is read-only if elements
  /// may coincide.
  Layout View;
  /// Elements from the lowest to the highest, gaps included. Their bytes can be
  /// counted without overflow.
  std::int64_t Span = 0;
};

} // namespace streamexecutor::detail
