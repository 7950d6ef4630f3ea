/// \file
/// Tells CUDA's code formats apart, and finds where an image ends. The driver
/// takes no length, so it would read past the end of a truncated one.

#pragma once

#include <cstdint>
#include <string_view>

#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

enum class CUDAFormat : std::uint8_t { Cubin, Fatbin, PTX };

/// Borrowed code. PTX is without its NUL.
struct CUDAImage {
  CUDAFormat Format;
  std::string_view Bytes;
};

/// A cubin or a fatbin of unknown length, whose headers are taken on trust.
Expected<CUDAImage> identifyCUDABinary(const void *Start);

/// A file's content, in any of the formats.
Expected<CUDAImage> identifyCUDAFile(std::string_view Content);

} // namespace streamexecutor::detail
