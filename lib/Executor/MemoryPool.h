/// \file
/// The stream-ordered cache over a platform's allocator.

#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <vector>

#include "Executor/Buffer.h"

namespace streamexecutor::detail {

/// Keeps dropped blocks, with the work still queued on them, in bins by size.
/// A stream takes its own blocks back at once. For a block that another stream
/// still uses, it gets a different one, and waits only when too many are tied
/// up or memory is short. Thread-safe.
class MemoryPool {
public:
  struct Usage {
    std::size_t InUse = 0;
    std::size_t PeakInUse = 0;
    std::size_t Reserved = 0;
    std::size_t Limit = 0;
  };

  MemoryPool(DeviceState &Owner, MemoryKind Kind, std::size_t Limit);

  /// `Hint` is the stream likely to use the memory first, if that is known.
  Expected<BufferRef> allocate(std::size_t ByteCount,
                               const StreamState *Hint = nullptr);

  /// Frees the cached blocks, waiting for the work on them.
  Error trim();

  Usage getUsage() const;
  void resetPeak();
  void setLimit(std::size_t Limit);

private:
  friend class Buffer;
  using Bin = std::vector<Buffer *>;

  static constexpr std::size_t BinCount = 1728;

  void recycle(Buffer &Block);
  /// Gives the unused `Block` other memory, on which `User` need not wait or,
  /// failing that, will wait less.
  void exchange(Buffer &Block, const StreamState *User,
                const StreamState *Blamed);

  // These need the lock.
  Buffer *takeFree(std::size_t ByteCount, const StreamState *User);
  Buffer *takeAny(std::size_t ByteCount);
  void put(Buffer &Block);
  void trade(Buffer &Block, Buffer &Replacement);
  BufferRef handOut(Buffer &Block, std::size_t ByteCount);

  Expected<Buffer *> reserve(std::size_t Capacity);
  Expected<Buffer *> grow(std::size_t ByteCount);
  /// Gives whether any block was freed.
  Expected<bool> freeCached(bool Wait);
  void destroy(Buffer &Block);

  DeviceState &Owner;
  const MemoryKind Kind;

  /// Held while freeing the cache, so that a thread short of memory does not
  /// give up while another is halfway through returning some.
  std::mutex TrimMutex;
  /// Never held across a call into the platform.
  mutable std::mutex Mutex;
  Usage Bytes;
  std::size_t HighWaterMark = 0;
  /// Oldest first.
  std::array<Bin, BinCount> Bins;
};

} // namespace streamexecutor::detail
