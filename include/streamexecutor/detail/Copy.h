/// \file
/// Reduces every typed copy call to one untyped request. Not for direct use.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>

#include "streamexecutor/CopyRegion.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/HostMemory.h"

namespace streamexecutor::detail {

/// One side of a copy: a Buffer's elements, or ordinary host memory.
struct CopyOperand {
  MemoryRange Range;
  bool IsOrdinary = false;
  void *Ordinary = nullptr;
};

/// A CopyOperand that remembers its element type, const included.
template <typename T> struct TypedOperand : CopyOperand {};

struct CopyRequest {
  /// The public function's name, for messages.
  const char *Operation;
  CopyOperand Source;
  CopyOperand Destination;
  std::size_t ElementBytes;
  /// Absent when both sides are copied whole.
  std::optional<CopyRegion> Region;
};

template <typename T>
TypedOperand<T> onDevice(const GlobalDeviceMemory<T> &Memory) {
  return {{getRange(Memory)}};
}
template <typename T>
TypedOperand<T> onDevice(const GlobalDeviceMemorySlice<T> &Memory) {
  return {{getRange(Memory)}};
}

template <typename T>
TypedOperand<T> onHost(T *Pointer, std::size_t Count, int /*Tag*/) {
  void *Address = const_cast<std::remove_cv_t<T> *>(Pointer);
  return {{{nullptr, {0, Count, true}}, true, Address}};
}

template <bool HasCount, typename Host> auto onHost(Host &&Memory) {
  using Plain = std::remove_cvref_t<Host>;
  if constexpr (std::is_base_of_v<MemoryHandle, Plain>) {
    static_assert(
        requires { Memory.begin(); }, "this side of the copy is host memory");
    return TypedOperand<std::remove_pointer_t<decltype(Memory.begin())>>{
        {getRange(Memory)}};
  } else if constexpr (std::is_pointer_v<Plain>) {
    static_assert(HasCount, "a copy through a pointer needs a count");
    return onHost(Memory, SIZE_MAX, 0);
  } else {
    return onHost(std::data(Memory), std::size(Memory), 0);
  }
}

inline std::optional<CopyRegion> toRegion() { return std::nullopt; }
inline std::optional<CopyRegion> toRegion(const CopyRegion &Region) {
  return Region;
}
template <typename Count>
  requires std::is_convertible_v<Count, std::size_t>
std::optional<CopyRegion> toRegion(Count Elements) {
  return CopyRegion{.Width = static_cast<std::size_t>(Elements)};
}

/// `Named` is the element type that the caller spelled out, or void.
template <typename Named, typename From, typename To, typename... Amount>
CopyRequest makeCopy(const char *Operation, const TypedOperand<From> &Source,
                     const TypedOperand<To> &Destination,
                     const Amount &...Count) {
  static_assert(!std::is_const_v<To>, "the destination is read-only");
  static_assert(std::is_same_v<const From, const To>,
                "both sides of a copy need the same element type");
  static_assert(std::is_void_v<Named> || std::is_same_v<const Named, const To>,
                "the named element type is not that of the memory");
  return {Operation, Source, Destination, sizeof(To), toRegion(Count...)};
}

} // namespace streamexecutor::detail
