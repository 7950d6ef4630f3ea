/// \file
/// Lets Stream::thenLaunch take an array for a device::View. Not for direct
/// use.

#pragma once

#include <span>
#include <type_traits>

#include "streamexecutor/DType.h"
#include "streamexecutor/detail/Launch.h"

namespace streamexecutor {

class Array;

namespace device {
template <typename T, int Rank> struct View;
} // namespace device

namespace detail {

/// A view's parts, whatever its type.
struct ViewBinding {
  DType Type;
  bool IsWritten;
  std::span<long long> Extents;
  std::span<long long> Strides;
  void *Data = nullptr;
};

/// Makes the array ready for a launch on the stream, and fills in `View`.
Expected<MemoryRange> bindView(const Array &A, Stream &S, ViewBinding &View);

/// What a `device::View<T, Rank>` parameter accepts.
template <typename T, int Rank> struct ViewArgument {
  ViewArgument(const device::View<T, Rank> &Ready) : View(Ready) {}
  template <IsForeignMemory Source>
  ViewArgument(const Source &Elements)
      : Elements(&Elements), Bind(bind<Source>) {}

  template <typename Source>
  static Expected<MemoryRange> bind(const void *Address, Stream &S) {
    const auto &Self = *static_cast<const ViewArgument *>(Address);
    ViewBinding Parts = {getDType<std::remove_const_t<T>>(),
                         !std::is_const_v<T>,
                         {Self.View.Extents, Rank},
                         {Self.View.Strides, Rank}};
    Expected<MemoryRange> Memory =
        bindView(*static_cast<const Source *>(Self.Elements), S, Parts);
    Self.View.Data = static_cast<T *>(Parts.Data);
    return Memory;
  }

  /// First, so that this object's address is that of the kernel's argument.
  mutable device::View<T, Rank> View = {};
  const void *Elements = nullptr;
  Binder Bind = nullptr;
};

/// A value, whose LaunchArgument also names the memory that it points into.
template <typename T, int Rank> struct ParameterTraits<device::View<T, Rank>> {
  using Argument = const ViewArgument<T, Rank> &;
  static constexpr KernelParameter Descriptor = {
      KernelParameter::Passing::Value, KernelParameter::Number::Other,
      sizeof(device::View<T, Rank>), getTypeName<device::View<T, Rank>>(),
      std::is_const_v<T>};
  static LaunchArgument pack(Argument View) { return {&View, {}, View.Bind}; }
};

} // namespace detail
} // namespace streamexecutor
