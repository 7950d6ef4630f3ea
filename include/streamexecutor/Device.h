/// \file
/// A device: the source of streams, events, memory and kernels.

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>

#include "streamexecutor/DeviceDescription.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/Event.h"
#include "streamexecutor/HostMemory.h"
#include "streamexecutor/Kernel.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/detail/Copy.h"

namespace streamexecutor {

class Platform;
class Stream;

struct StreamOptions {
  /// Higher runs sooner. Clamped to 0..DeviceDescription::MaxStreamPriority.
  int Priority = 0;
};

/// A cheap, copyable handle that stays valid until the process ends. Any
/// thread may call any method.
class Device {
public:
  const std::string &getName() const;
  const DeviceDescription &getDescription() const;
  Platform *getPlatform() const;
  /// This device's index in its platform.
  std::size_t getIndex() const;
  bool operator==(const Device &) const = default;

  Expected<Stream> createStream(StreamOptions Options = {}) const;
  Expected<Event> createEvent(EventOptions Options = {}) const;

  /// Loads the spec's code for this device, and checks it against the
  /// parameters of `KernelT` as far as the platform can tell.
  template <typename KernelT>
    requires std::is_base_of_v<KernelBase, KernelT>
  Expected<KernelT> createKernel(const MultiKernelLoaderSpec &Spec) const {
    KernelT Result;
    if (Error E = loadKernel(Spec, KernelT::Signature, Result))
      return E;
    return Result;
  }

  /// Uninitialised memory from the caching pool.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  allocateDeviceMemory(std::size_t Count) const {
    return wrap<GlobalDeviceMemory<T>>(allocateOnDevice(Count, sizeof(T)));
  }

  /// Uninitialised memory that host and device both address. Fails rather
  /// than ask for more than the device has free.
  template <typename T>
  Expected<ManagedMemory<T>> allocateManagedMemory(std::size_t Count) const {
    return wrap<ManagedMemory<T>>(allocateManaged(Count, sizeof(T)));
  }

  /// Uninitialised page-locked memory: the fastest host side for a copy.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  allocateHostMemory(std::size_t Count) const {
    return wrap<RegisteredHostMemory<T>>(allocateOnHost(Count, sizeof(T)));
  }

  /// Lets streams copy to and from the caller's memory without blocking. The
  /// memory must outlive the result.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  registerHostMemory(std::span<T> Memory) const {
    return wrap<RegisteredHostMemory<T>>(
        registerOnHost(Memory.data(), Memory.size(), sizeof(T)));
  }
  template <int &...NoExplicitArguments, typename Range>
  auto registerHostMemory(Range &Memory) const -> Expected<RegisteredHostMemory<
      std::remove_pointer_t<decltype(std::data(Memory))>>> {
    return registerHostMemory(std::span(std::data(Memory), std::size(Memory)));
  }

  /// \name Synchronous copies
  /// Each waits for the work already enqueued on its memory, on any stream,
  /// and is complete when it returns. The host side is a contiguous range, or
  /// a pointer. Without a third argument both sides must be equally long; with
  /// a count or a CopyRegion they must be long enough.
  /// @{
  template <typename T = void, typename Host = std::initializer_list<T>,
            typename Memory, typename... Amount>
  Error synchronousCopyH2D(Host &&Src, const Memory &Dst,
                           const Amount &...Count) const {
    return copy(detail::makeCopy<T>("synchronousCopyH2D",
                                    detail::onHost<sizeof...(Count)>(Src),
                                    detail::onDevice(Dst), Count...));
  }
  template <typename T = void, typename Memory, typename Host,
            typename... Amount>
  Error synchronousCopyD2H(const Memory &Src, Host &&Dst,
                           const Amount &...Count) const {
    return copy(detail::makeCopy<T>("synchronousCopyD2H", detail::onDevice(Src),
                                    detail::onHost<sizeof...(Count)>(Dst),
                                    Count...));
  }
  /// One side may be on any other device. The sides may overlap.
  template <typename T = void, typename From, typename To, typename... Amount>
  Error synchronousCopyD2D(const From &Src, const To &Dst,
                           const Amount &...Count) const {
    return copy(detail::makeCopy<T>("synchronousCopyD2D", detail::onDevice(Src),
                                    detail::onDevice(Dst), Count...));
  }
  /// @}

  /// Waits for the work already enqueued on all of this device's streams. It
  /// fails only if the device does; each stream keeps its own error.
  Error blockHostUntilDone() const;

  DeviceStatistics getStatistics() const;
  /// Lowers `PeakBytesInUse` to `BytesInUse`.
  void resetPeakBytesInUse() const;

  /// The most that the pool may reserve: `SE_MEMORY_LIMIT`, or all memory.
  std::size_t getMemoryLimit() const;
  /// Live allocations stay even if they exceed the new limit.
  void setMemoryLimit(std::size_t Bytes) const;
  /// Returns cached device and page-locked memory to the system, after waiting
  /// for the work that still uses it.
  Error trimMemory() const;

private:
  friend struct detail::Access;
  explicit Device(detail::DeviceState *State) : State(State) {}

  using Allocation = Expected<detail::MemoryHandle>;

  template <typename Memory> static Expected<Memory> wrap(Allocation Handle) {
    using T = typename Memory::ElementTy;
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "elements must be trivially copyable and not const");
    if (!Handle)
      return Handle.takeError();
    return Memory(std::move(*Handle));
  }

  Allocation allocateOnDevice(std::size_t Count, std::size_t Size) const;
  Allocation allocateManaged(std::size_t Count, std::size_t Size) const;
  Allocation allocateOnHost(std::size_t Count, std::size_t Size) const;
  Allocation registerOnHost(void *Memory, std::size_t Count,
                            std::size_t Size) const;
  Error loadKernel(const MultiKernelLoaderSpec &Spec,
                   std::span<const KernelParameter> Signature,
                   KernelBase &Result) const;
  Error copy(const detail::CopyRequest &Request) const;

  detail::DeviceState *State;
};

} // namespace streamexecutor

// Last, because Stream needs Device, and createStream's callers need Stream.
#include "streamexecutor/Stream.h"
