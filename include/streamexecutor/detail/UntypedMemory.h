/// \file
/// Makes `GlobalDeviceMemory<void>`, a kernel's `void *`, a parameter that
/// takes memory of any element type. Not for direct use.

#pragma once

#include <type_traits>

#include "streamexecutor/detail/Launch.h"

namespace streamexecutor::detail {

template <typename Void> struct UntypedMemoryArgument : LaunchArgument {
  template <typename T>
    requires std::is_convertible_v<T *, Void *>
  UntypedMemoryArgument(const GlobalDeviceMemorySlice<T> &Memory)
      : LaunchArgument{nullptr, getRange(Memory)} {
    Range.Bounds.Offset *= sizeof(T);
    Range.Bounds.Count *= sizeof(T);
  }
  template <typename T>
    requires std::is_convertible_v<T *, Void *>
  UntypedMemoryArgument(const GlobalDeviceMemory<T> &Memory)
      : UntypedMemoryArgument(Memory.asSlice()) {}
};

template <typename Void>
  requires std::is_void_v<Void>
struct ParameterTraits<GlobalDeviceMemory<Void>> {
  using Argument = const UntypedMemoryArgument<Void> &;
  static constexpr KernelParameter Descriptor = {
      KernelParameter::Passing::GlobalMemory, KernelParameter::Number::Other, 1,
      "void", std::is_const_v<Void>};
  static LaunchArgument pack(Argument Memory) { return Memory; }
};

} // namespace streamexecutor::detail
