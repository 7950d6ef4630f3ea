/// \file
/// Turns a Kernel's types into descriptors, and a launch's arguments into
/// untyped ones. Not for direct use.

#pragma once

#include <string_view>
#include <type_traits>

#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/KernelSignature.h"

namespace streamexecutor {
class Stream;
} // namespace streamexecutor

namespace streamexecutor::detail {

template <typename T> constexpr std::string_view getTypeName() {
  std::string_view Name = __PRETTY_FUNCTION__;
  Name.remove_prefix(Name.find("T = ") + 4);
  std::size_t End = Name.find(';');
  return Name.substr(0, End == std::string_view::npos ? Name.size() - 1 : End);
}

template <typename T> constexpr KernelParameter::Number getNumberKind() {
  using Number = KernelParameter::Number;
  if constexpr (std::is_enum_v<T>)
    return getNumberKind<std::underlying_type_t<T>>();
  else if constexpr (std::is_same_v<T, bool>)
    return Number::Bool;
  else if constexpr (std::is_floating_point_v<T>)
    return Number::Floating;
  else if constexpr (std::is_integral_v<T>)
    return std::is_signed_v<T> ? Number::Signed : Number::Unsigned;
  else
    return Number::Other;
}

template <typename T>
constexpr KernelParameter describe(KernelParameter::Passing Kind) {
  using Plain = std::remove_cv_t<T>;
  static_assert(std::is_trivially_copyable_v<Plain>,
                "kernels take only trivially copyable types");
  return {Kind, getNumberKind<Plain>(), sizeof(T), getTypeName<Plain>(),
          std::is_const_v<T>};
}

/// Lets a type of a higher layer stand for device memory. A specialisation has
/// `bind<T>`, a Binder for a parameter of element type T, and `read<T>`, which
/// gives the elements as T, ready to be copied on a stream.
template <typename Source> struct ForeignMemory;

template <typename Source>
concept IsForeignMemory = requires { sizeof(ForeignMemory<Source>); };

/// Makes an object ready for a launch on the stream, and gives its memory.
using Binder = Expected<MemoryRange> (*)(const void *, Stream &);

/// An argument on its way to the platform.
struct LaunchArgument {
  const void *Value = nullptr;
  /// For shared memory, `Range.Bounds.Count` alone is set.
  MemoryRange Range;
  /// If set, it turns `Value` into `Range`.
  Binder Bind = nullptr;
};

/// What a `GlobalDeviceMemory<T>` parameter accepts.
template <typename T> struct MemoryArgument : LaunchArgument {
  template <typename U>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  MemoryArgument(const GlobalDeviceMemory<U> &Memory)
      : LaunchArgument{nullptr, getRange(Memory)} {}
  template <typename U>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  MemoryArgument(const GlobalDeviceMemorySlice<U> &Memory)
      : LaunchArgument{nullptr, getRange(Memory)} {}
  template <IsForeignMemory Source>
  MemoryArgument(const Source &Memory)
      : LaunchArgument{&Memory, {}, ForeignMemory<Source>::template bind<T>} {}
};

template <typename T> struct ParameterTraits {
  using Argument = const std::remove_cvref_t<T> &;
  static constexpr KernelParameter Descriptor =
      describe<std::remove_cvref_t<T>>(KernelParameter::Passing::Value);
  static LaunchArgument pack(Argument Value) { return {&Value, {}}; }
};

template <typename T> struct ParameterTraits<GlobalDeviceMemory<T>> {
  using Argument = const MemoryArgument<T> &;
  static constexpr KernelParameter Descriptor =
      describe<T>(KernelParameter::Passing::GlobalMemory);
  static LaunchArgument pack(Argument Memory) { return Memory; }
};

template <typename T> struct ParameterTraits<SharedDeviceMemory<T>> {
  using Argument = const SharedDeviceMemory<T> &;
  static constexpr KernelParameter Descriptor =
      describe<T>(KernelParameter::Passing::SharedMemory);
  static LaunchArgument pack(Argument Memory) {
    return {nullptr, {nullptr, {0, Memory.getElementCount(), true}}};
  }
};

} // namespace streamexecutor::detail
