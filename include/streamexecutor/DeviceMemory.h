/// \file
/// Typed handles to memory on a device.

#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "streamexecutor/detail/Buffer.h"

namespace streamexecutor {

template <typename T> class GlobalDeviceMemory;
template <typename T> class GlobalDeviceMemorySlice;

namespace detail {
template <typename T> GlobalDeviceMemory<T> makeDeviceMemory(MemoryHandle H) {
  return GlobalDeviceMemory<T>(std::move(H));
}
} // namespace detail

/// Owns elements in a device's global memory. It may be dropped while work
/// that uses it is queued. As a Kernel parameter, `GlobalDeviceMemory<const T>`
/// marks memory that the kernel only reads.
template <typename T> class GlobalDeviceMemory : public detail::MemoryHandle {
public:
  using ElementTy = T;

  /// Holds nothing, like a moved-from object: operations on it fail.
  GlobalDeviceMemory() = default;
  GlobalDeviceMemory(GlobalDeviceMemory &&) noexcept = default;
  GlobalDeviceMemory &operator=(GlobalDeviceMemory &&) noexcept = default;
  ~GlobalDeviceMemory() = default;

  std::size_t getByteCount() const { return getElementCount() * sizeof(T); }
  GlobalDeviceMemorySlice<T> asSlice() const { return *this; }

protected:
  friend class Device;
  friend GlobalDeviceMemory detail::makeDeviceMemory<T>(MemoryHandle);
  explicit GlobalDeviceMemory(MemoryHandle Handle)
      : MemoryHandle(std::move(Handle)) {}
};

/// Device memory that the host can also address; pages move on demand. Wait
/// for the work that uses it before touching it from the host.
template <typename T> class ManagedMemory : public GlobalDeviceMemory<T> {
public:
  ManagedMemory() = default;

  T *getPointer() const {
    return static_cast<T *>(detail::getHostPointer(this->Memory.get()));
  }

private:
  friend class Device;
  explicit ManagedMemory(detail::MemoryHandle Handle)
      : GlobalDeviceMemory<T>(std::move(Handle)) {}
};

/// A view of part of a GlobalDeviceMemory, which keeps the allocation alive.
/// A slice that does not fit is empty, and the operation that uses it fails.
template <typename T>
class GlobalDeviceMemorySlice : public detail::MemoryHandle {
  using OwnerTy = GlobalDeviceMemory<std::remove_const_t<T>>;

public:
  using ElementTy = T;

  GlobalDeviceMemorySlice(const OwnerTy &Whole)
      : MemoryHandle(Whole), Owner(&Whole) {}
  GlobalDeviceMemorySlice(const OwnerTy &Whole, std::size_t Drop,
                          std::size_t Take)
      : GlobalDeviceMemorySlice(Whole) {
    Bounds = Bounds.slice(Drop, Take);
  }
  /// A read-only view of a writable slice.
  template <typename U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  GlobalDeviceMemorySlice(const GlobalDeviceMemorySlice<U> &Other)
      : MemoryHandle(Other), Owner(Other.Owner) {}

  /// The object this slice was cut from, which must still exist.
  const OwnerTy &getBaseMemory() const { return *Owner; }
  std::size_t getElementOffset() const { return Bounds.Offset; }
  std::size_t getByteCount() const { return getElementCount() * sizeof(T); }

  [[nodiscard]] GlobalDeviceMemorySlice slice(std::size_t Drop) const {
    return {withBounds(Bounds.dropFront(Drop)), Owner};
  }
  [[nodiscard]] GlobalDeviceMemorySlice slice(std::size_t Drop,
                                              std::size_t Take) const {
    return {withBounds(Bounds.slice(Drop, Take)), Owner};
  }
  [[nodiscard]] GlobalDeviceMemorySlice drop_back(std::size_t Drop) const {
    return {withBounds(Bounds.dropBack(Drop)), Owner};
  }

private:
  template <typename> friend class GlobalDeviceMemorySlice;
  GlobalDeviceMemorySlice(MemoryHandle Handle, const OwnerTy *Owner)
      : MemoryHandle(std::move(Handle)), Owner(Owner) {}

  const OwnerTy *Owner;
};

/// A kernel argument that sizes each block's scratch memory: dynamic shared
/// memory on CUDA (several add up, and none takes a parameter slot), a
/// `__local` pointer on OpenCL, a pointer to scratch on the host.
template <typename T> class SharedDeviceMemory {
public:
  using ElementTy = T;

  static SharedDeviceMemory makeFromElementCount(std::size_t Count) {
    return SharedDeviceMemory(Count);
  }

  std::size_t getElementCount() const { return Count; }
  /// Saturates, so that an overflowing size fails at launch.
  std::size_t getByteCount() const {
    return Count > SIZE_MAX / sizeof(T) ? SIZE_MAX : Count * sizeof(T);
  }
  bool isScalar() const { return Count == 1; }

private:
  explicit SharedDeviceMemory(std::size_t Count) : Count(Count) {}

  std::size_t Count;
};

} // namespace streamexecutor
