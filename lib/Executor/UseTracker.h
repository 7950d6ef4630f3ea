/// \file
/// Which streams have work queued on a resource.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/detail/Buffer.h"

namespace streamexecutor::detail {

/// Numbers a stream's commands from 1.
using Position = std::uint64_t;

/// A stream's work up to a position.
struct StreamUse {
  std::shared_ptr<StreamState> Stream;
  Position Last = 0;
};
using StreamUses = absl::InlinedVector<StreamUse, 2>;

/// Fails only in a callback that the wait would block, or on a lost device.
Error waitFor(const StreamUses &Uses);
/// Asks the devices, without waiting, whether all of it is done.
bool pollAll(const StreamUses &Uses);

enum class AccessKind : std::uint8_t { Read, Write };

/// Remembers each stream's last use and last write. No event is involved, and
/// the first stream to come takes no lock. Thread-safe unless a method says so.
class UseTracker {
public:
  /// Called with the stream's enqueue lock held, or by the sole owner.
  void note(StreamState &Stream, Position At, AccessKind Kind) {
    if (FirstStream.load(std::memory_order_acquire) != &Stream) [[unlikely]]
      return noteSlowly(Stream, At, Kind);
    FirstLastUse.store(At, std::memory_order_relaxed);
    if (Kind == AccessKind::Write)
      FirstLastWrite.store(At, std::memory_order_relaxed);
  }

  /// Whether no stream but `Stream`, which may be null, is known to have
  /// unfinished uses. Asks no device.
  bool isFreeFor(const StreamState *Stream) const {
    const StreamState *First = FirstStream.load(std::memory_order_acquire);
    if (!HasOthers.load(std::memory_order_acquire) &&
        (!First || First == Stream))
      return true;
    return isFreeForSlowly(Stream);
  }

  /// The unfinished work that an access of the given kind conflicts with.
  StreamUses getPending(AccessKind Next = AccessKind::Write) const;

  /// Nobody else may be using either tracker.
  void swap(UseTracker &Other) noexcept;
  /// Forgets finished uses. Nobody else may be using the tracker.
  void compact();

private:
  struct Entry {
    std::shared_ptr<StreamState> Stream;
    Position LastUse = 0;
    Position LastWrite = 0;
  };

  void noteSlowly(StreamState &Stream, Position At, AccessKind Kind);
  bool isFreeForSlowly(const StreamState *Stream) const;
  Entry takeFirst();
  void setFirst(Entry First);

  std::atomic<StreamState *> FirstStream{nullptr};
  std::atomic<Position> FirstLastUse{0};
  std::atomic<Position> FirstLastWrite{0};
  std::atomic<bool> HasOthers{false};

  mutable std::mutex Mutex;
  std::shared_ptr<StreamState> FirstOwner;
  std::vector<Entry> Others;
};

} // namespace streamexecutor::detail
