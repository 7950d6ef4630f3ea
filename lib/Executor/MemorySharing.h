/// \file
/// What a platform says about its memory, so that DLPack can carry it.

#pragma once

#include <cstddef>

#include <dlpack/dlpack.h>

#include "streamexecutor/Platform.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// A second base of a Platform, so that a tensor's device can be found without
/// loading other drivers. A device's index is its DLPack ordinal.
class MemorySharing {
public:
  /// Null if the platform shares no memory.
  static const MemorySharing *find(const Platform &Of) {
    return dynamic_cast<const MemorySharing *>(&Of);
  }

  virtual DLDeviceType getDLPackType() const = 0;
  virtual bool canImport(DLDeviceType Type) const {
    return Type == getDLPackType();
  }
  /// Whether a PlatformMemory::Handle is an address, to which offsets may be
  /// added, rather than the name of a whole buffer.
  virtual bool hasAddresses() const = 0;
  /// Checks, as far as it can, that `ByteCount` bytes from `Handle` on are
  /// memory of `Owner`. The count is not 0.
  virtual Expected<PlatformMemory> borrow(const Device &Owner, void *Handle,
                                          std::size_t ByteCount) const = 0;

protected:
  ~MemorySharing() = default;
};

} // namespace streamexecutor::detail
