/// \file
/// Kernels loaded on a device, typed by their parameters.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/detail/Launch.h"

namespace streamexecutor {

/// What a loaded kernel needs and allows. 0 where the platform does not say.
struct KernelAttributes {
  std::int64_t MaxThreadsPerBlock = 0;
  std::int64_t RegistersPerThread = 0;
  std::size_t StaticSharedBytes = 0;
  /// The most that a launch's SharedDeviceMemory arguments may add up to.
  std::size_t MaxDynamicSharedBytes = 0;
  /// Stack and spilled registers.
  std::size_t PrivateBytesPerThread = 0;
};

/// A launch that keeps the whole device busy.
struct LaunchSize {
  std::int64_t ThreadsPerBlock = 0;
  /// The fewest blocks of that size that fill the device.
  std::int64_t BlockCount = 0;
};

/// The part of a Kernel that does not depend on its parameters. A kernel
/// outlives its spec, may be dropped while launches of it are queued, and may
/// be launched from several threads at once.
class KernelBase {
public:
  /// Holds nothing, like a moved-from object: operations on it fail.
  KernelBase() = default;
  KernelBase(KernelBase &&) noexcept = default;
  KernelBase &operator=(KernelBase &&) noexcept = default;
  ~KernelBase() = default;

  const std::string &getName() const;
  /// The name as the source spells it; getName() if that is not mangled.
  const std::string &getDemangledName() const;
  KernelAttributes getAttributes() const;

  /// The block size with the highest occupancy.
  Expected<LaunchSize>
  suggestLaunchSize(std::size_t DynamicSharedBytes = 0) const;

  /// A `__device__` or `__constant__` variable of the kernel's CUDA module.
  /// Live kernels that were loaded from the same code share their globals.
  template <typename T>
  Expected<GlobalDeviceMemory<T>> getGlobal(std::string_view Name) const {
    Expected<detail::MemoryHandle> Global = findGlobal(Name, sizeof(T));
    if (!Global)
      return Global.takeError();
    return detail::makeDeviceMemory<T>(std::move(*Global));
  }

private:
  friend struct detail::Access;
  friend class Device;
  Expected<detail::MemoryHandle> findGlobal(std::string_view Name,
                                            std::size_t ElementBytes) const;

  std::shared_ptr<detail::KernelState> State;
};

/// A kernel whose parameters are trivially copyable values,
/// `GlobalDeviceMemory<T>`, `GlobalDeviceMemory<const T>` and
/// `SharedDeviceMemory<T>`. Device::createKernel makes one.
template <typename... Params> class Kernel : public KernelBase {
  friend class Device;
  static constexpr std::array<KernelParameter, sizeof...(Params)> Signature = {
      detail::ParameterTraits<std::remove_cvref_t<Params>>::Descriptor...};
};

} // namespace streamexecutor
