/// \file
/// One allocation or registration, and the work that uses it.

#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "Executor/UseTracker.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

class MemoryPool;

/// A block from the pool may come with work that its previous owner left
/// queued. Since allocation names no stream, the choice of block is final only
/// at the first use: call `prepareFor` before looking at the memory.
class Buffer {
public:
  /// Memory from outside the pools. `Release` may be empty.
  static BufferRef wrap(DeviceState &Owner, const PlatformMemory &Native,
                        std::function<void()> Release);
  static Expected<BufferRef> registerHostMemory(DeviceState &Owner, void *Start,
                                                std::size_t ByteCount);

  DeviceState &getOwner() const { return Owner; }
  void *getHandle() const { return Native.Handle; }
  void *getHostPointer() const { return Native.HostPointer; }
  /// Whether this is registered or pinned host memory.
  bool isHost() const { return IsHost; }
  /// The address of memory that is as cheap for the host as its own, or null.
  std::byte *getDirectPointer() const;
  BufferRef share() {
    References.fetch_add(1, std::memory_order_relaxed);
    return BufferRef(this);
  }
  /// Whether nothing else refers to this buffer.
  bool isUnique() const {
    return References.load(std::memory_order_acquire) == 1;
  }

  /// Makes the memory safe for later work on `Stream` or, if that is null, for
  /// the host, as far as its previous owners go. If the host has to wait, it
  /// does so for the work of `Blamed` only, when that is given.
  Error prepareFor(StreamState *Stream, const StreamState *Blamed = nullptr) {
    if (!HasInheritance.load(std::memory_order_acquire) ||
        (Stream && Stream == PreparedFor.load(std::memory_order_acquire)))
        [[likely]]
      return Error::success();
    return prepareSlowly(Stream, Blamed);
  }

  UseTracker &getUses() { return Uses; }
  /// Prepares for the host, and waits for all work enqueued on this memory.
  Error waitUntilUnused();

  /// Prepares for `Stream`, or for the host. From here on, all the device's
  /// work counts as using this memory, since its address can travel unseen.
  Error expose(StreamState *Stream = nullptr);
  bool isExposed() const { return Exposed.load(std::memory_order_relaxed); }

  void endRegistration();
  bool hasEnded() const { return Ended.load(std::memory_order_acquire); }

private:
  friend class BufferRef;
  friend class MemoryPool;

  Buffer(DeviceState &Owner, const PlatformMemory &Native, MemoryPool *Pool)
      : Owner(Owner), Native(Native), Pool(Pool) {}

  Error prepareSlowly(StreamState *Stream, const StreamState *Blamed);
  StreamUses getPendingWork();
  void dispose();

  std::atomic<std::uint32_t> References{1};
  DeviceState &Owner;
  PlatformMemory Native;
  UseTracker Uses;
  std::atomic<bool> Exposed{false};

  MemoryPool *Pool;
  std::size_t RequestedBytes = 0;
  std::atomic<bool> HasInheritance{false};
  /// A stream that is already ordered after the inherited work.
  std::atomic<const StreamState *> PreparedFor{nullptr};
  std::mutex InheritanceMutex;
  /// Keeps PreparedFor's address from being reused. Null until the first use.
  std::shared_ptr<StreamState> FirstUser;
  StreamUses Inherited;

  std::function<void()> Release;
  bool IsHost = false;
  bool IsRegistration = false;
  std::atomic<bool> Ended{false};
};

/// Checks that a public memory object can be used at all. `Role` names it.
Error checkUsable(const MemoryRange &Range, std::string_view Role);

} // namespace streamexecutor::detail
