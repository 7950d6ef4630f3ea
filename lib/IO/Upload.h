/// \file
/// New arrays whose bytes the host produces as they are needed.

#pragma once

#include <cstddef>
#include <span>

#include "Array/External.h"
#include "absl/functional/function_ref.h"

namespace streamexecutor::detail {

/// The address of a block from a pool if the host can fill it as it is, once it
/// is free for that; else null.
Expected<std::byte *> prepareToFill(Buffer &Block);

/// Page-locked memory that the host may fill at once. The pool waits for
/// earlier uploads rather than grow without end.
Expected<BufferRef> allocateStaging(DeviceState &Owner, std::size_t ByteCount);

/// Enqueues the copy of staging memory, which may then be dropped.
Error sendStaging(StreamState &Stream, Buffer &Staging, Buffer &Destination,
                  std::size_t Offset, std::size_t ByteCount);

/// Fills a piece of an array, a whole number of elements, from this byte on.
using PieceReader =
    absl::FunctionRef<Error(std::size_t Offset, std::span<std::byte> Piece)>;

/// A row-major array on the stream's device, whose upload may still be queued.
/// Pieces are read in order, unless `IsParallel` lets threads share them.
Expected<Array> uploadPieces(StreamState &Stream, const Shape &Extents,
                             DType Type, bool IsParallel, PieceReader Read);

} // namespace streamexecutor::detail
