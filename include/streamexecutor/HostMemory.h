/// \file
/// Host memory that a device can copy to and from without blocking the host.

#pragma once

#include <cstddef>
#include <type_traits>

#include "streamexecutor/detail/Buffer.h"

namespace streamexecutor {

template <typename T> class RegisteredHostMemory;

namespace detail {

/// Waits for the copies that use a registration, then ends it. Does nothing
/// for null, or for memory that the library allocated.
void endRegistration(Buffer *B);

/// Element access shared by registered memory and its slices.
template <typename T> class HostElements : public MemoryHandle {
public:
  HostElements() = default;
  explicit HostElements(MemoryHandle Handle)
      : MemoryHandle(std::move(Handle)) {}

  T *getPointer() const {
    return static_cast<T *>(getHostPointer(Memory.get())) + Bounds.Offset;
  }
  T *begin() const { return getPointer(); }
  T *end() const { return getPointer() + getElementCount(); }
  T &operator[](std::size_t Index) const { return getPointer()[Index]; }
};

/// A view of registered memory; read-only if T is const. A slice that does not
/// fit is empty, and the operation that uses it fails.
template <typename T> class HostSlice : public HostElements<T> {
public:
  using ElementTy = std::remove_const_t<T>;

  HostSlice(RegisteredHostMemory<ElementTy> &Whole)
      : HostElements<T>(MemoryHandle(Whole)) {}
  HostSlice(const RegisteredHostMemory<ElementTy> &Whole)
    requires std::is_const_v<T>
      : HostElements<T>(MemoryHandle(Whole)) {}
  template <typename U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  HostSlice(const HostSlice<U> &Other) : HostElements<T>(MemoryHandle(Other)) {}

  [[nodiscard]] HostSlice slice(std::size_t Drop) const {
    return HostSlice(this->withBounds(this->Bounds.dropFront(Drop)));
  }
  [[nodiscard]] HostSlice slice(std::size_t Drop, std::size_t Take) const {
    return HostSlice(this->withBounds(this->Bounds.slice(Drop, Take)));
  }
  [[nodiscard]] HostSlice drop_back(std::size_t Drop) const {
    return HostSlice(this->withBounds(this->Bounds.dropBack(Drop)));
  }

private:
  explicit HostSlice(MemoryHandle &&Handle)
      : HostElements<T>(std::move(Handle)) {}
};

} // namespace detail

/// A read-only view of a RegisteredHostMemory: `getPointer()`,
/// `getElementCount()`, `slice(Drop[, Take])`, `drop_back(Drop)`.
template <typename T>
using RegisteredHostMemorySlice = detail::HostSlice<const T>;

/// The writable form of RegisteredHostMemorySlice.
template <typename T>
using MutableRegisteredHostMemorySlice = detail::HostSlice<T>;

/// Host memory from Device::registerHostMemory or Device::allocateHostMemory.
/// It is a contiguous range. Destroying a registration waits for the copies
/// that use it; its slices then make operations fail.
template <typename T>
class RegisteredHostMemory : public detail::HostElements<T> {
public:
  using ElementTy = T;

  /// Holds nothing, like a moved-from object: operations on it fail.
  RegisteredHostMemory() = default;
  RegisteredHostMemory(RegisteredHostMemory &&) noexcept = default;
  RegisteredHostMemory &operator=(RegisteredHostMemory &&Other) noexcept {
    if (this != &Other) {
      detail::endRegistration(this->Memory.get());
      detail::HostElements<T>::operator=(std::move(Other));
    }
    return *this;
  }
  ~RegisteredHostMemory() { detail::endRegistration(this->Memory.get()); }

  MutableRegisteredHostMemorySlice<T> asSlice() { return *this; }
  RegisteredHostMemorySlice<T> asSlice() const { return *this; }

private:
  friend class Device;
  explicit RegisteredHostMemory(detail::MemoryHandle Handle)
      : detail::HostElements<T>(std::move(Handle)) {}
};

} // namespace streamexecutor
