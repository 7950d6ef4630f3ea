/// \file
/// The host device's memory as plain pointers.

#pragma once

#include "streamexecutor/Device.h"

namespace streamexecutor {

namespace detail {
Expected<void *> exposeHostMemory(const MemoryRange &Range,
                                  std::size_t ElementBytes);
} // namespace detail

namespace host {

/// The address of the first element of memory, or of a slice, on the host
/// device. Wait for the work that uses it before touching it.
template <typename Memory>
Expected<typename Memory::ElementTy *> getPointer(const Memory &OnHost) {
  using T = typename Memory::ElementTy;
  Expected<void *> Address =
      detail::exposeHostMemory(detail::onDevice(OnHost).Range, sizeof(T));
  if (!Address)
    return Address.takeError();
  return static_cast<T *>(*Address);
}

} // namespace host
} // namespace streamexecutor
