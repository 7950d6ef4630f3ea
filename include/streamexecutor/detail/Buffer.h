/// \file
/// What the typed memory classes share. Not for direct use.

#pragma once

#include <cstddef>
#include <utility>

namespace streamexecutor::detail {

class Buffer;
class DeviceState;
class EventState;
class KernelState;
class StreamState;

/// The library's own way into the private parts of public classes.
struct Access;

/// A counted reference to a Buffer; null once moved from.
class BufferRef {
public:
  BufferRef() = default;
  /// Takes over a reference that the caller holds.
  explicit BufferRef(Buffer *Adopted) : Pointer(Adopted) {}
  BufferRef(const BufferRef &Other) : Pointer(Other.Pointer) {
    if (Pointer)
      retain(Pointer);
  }
  BufferRef(BufferRef &&Other) noexcept
      : Pointer(std::exchange(Other.Pointer, nullptr)) {}
  BufferRef &operator=(BufferRef Other) noexcept {
    std::swap(Pointer, Other.Pointer);
    return *this;
  }
  ~BufferRef() {
    if (Pointer)
      release(Pointer);
  }

  Buffer *get() const { return Pointer; }
  Buffer *operator->() const { return Pointer; }
  Buffer &operator*() const { return *Pointer; }
  explicit operator bool() const { return Pointer != nullptr; }

private:
  static void retain(Buffer *B);
  static void release(Buffer *B);

  Buffer *Pointer = nullptr;
};

/// The elements that a slice covers. A cut that does not fit gives empty
/// bounds that remember the fault, and so does every cut made from those.
struct SliceBounds {
  std::size_t Offset = 0;
  std::size_t Count = 0;
  bool InRange = true;

  SliceBounds slice(std::size_t Drop, std::size_t Take) const {
    if (!InRange || Drop > Count || Take > Count - Drop)
      return {Offset, 0, false};
    return {Offset + Drop, Take, true};
  }
  SliceBounds dropFront(std::size_t Drop) const {
    return slice(Drop, Count - Drop);
  }
  SliceBounds dropBack(std::size_t Drop) const {
    return slice(0, Count - Drop);
  }
};

/// A borrowed run of elements of a Buffer.
struct MemoryRange {
  Buffer *Memory = nullptr;
  SliceBounds Bounds;
};

/// A Buffer and the elements of it that an owner or a slice covers.
class MemoryHandle {
public:
  MemoryHandle() = default;
  MemoryHandle(BufferRef Memory, SliceBounds Bounds)
      : Memory(std::move(Memory)), Bounds(Bounds) {}
  MemoryHandle(const MemoryHandle &) = default;
  MemoryHandle &operator=(const MemoryHandle &) = default;
  MemoryHandle(MemoryHandle &&Other) noexcept
      : Memory(std::move(Other.Memory)),
        Bounds(std::exchange(Other.Bounds, {})) {}
  MemoryHandle &operator=(MemoryHandle &&Other) noexcept {
    Memory = std::move(Other.Memory);
    Bounds = std::exchange(Other.Bounds, {});
    return *this;
  }
  ~MemoryHandle() = default;

  std::size_t getElementCount() const { return Bounds.Count; }

  friend MemoryRange getRange(const MemoryHandle &Handle) {
    return {Handle.Memory.get(), Handle.Bounds};
  }

protected:
  MemoryHandle withBounds(SliceBounds NewBounds) const {
    return {Memory, NewBounds};
  }

  BufferRef Memory;
  SliceBounds Bounds;
};

/// Where the host reads and writes a host or managed Buffer; null for null.
void *getHostPointer(const Buffer *B);

} // namespace streamexecutor::detail
