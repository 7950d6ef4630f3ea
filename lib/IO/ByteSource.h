/// \file
/// Where the bytes of a .npy file come from.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

class ByteSource {
public:
  virtual ~ByteSource() = default;

  virtual std::uint64_t getSize() const = 0;
  /// Whether threads may read at once. If not, reading in order is fastest.
  virtual bool isRandomAccess() const = 0;
  /// Fills `Into`, or fails. The range is within getSize().
  virtual Error read(std::uint64_t Offset, std::span<std::byte> Into) = 0;
  /// Makes sure enough that the source is as long as it says, for that much
  /// memory to be set aside.
  virtual Error confirmSize() { return Error::success(); }
  /// Fails if what has been read turns out to be damaged.
  virtual Error finish() { return Error::success(); }
};

} // namespace streamexecutor::detail
