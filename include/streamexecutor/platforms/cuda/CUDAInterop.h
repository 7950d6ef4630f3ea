/// \file
/// Shares streams, events and memory with other CUDA code, in both directions.
///
/// A device works in its primary context, as the CUDA runtime does, and
/// `cudaStream_t` and `cudaEvent_t` are the same types as `CUstream` and
/// `CUevent`. Each function fails for an object of another platform. This
/// header needs the toolkit's include folder, but no CUDA library.

#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include <cuda.h>

#include "streamexecutor/Device.h"
#include "streamexecutor/platforms/cuda/CUDADataTypes.h"

namespace streamexecutor {
namespace detail {

Expected<void *> exposeCUDAMemory(const MemoryRange &Range,
                                  std::size_t ElementBytes);
Expected<MemoryHandle> adoptCUDAMemory(const Device &D, void *Pointer,
                                       std::size_t Count,
                                       std::size_t ElementBytes,
                                       std::size_t Alignment,
                                       std::function<void()> Release);

} // namespace detail

namespace cuda {

/// \name Exposing
/// A handle stays the library's, and is valid while its object lives.
/// @{
Expected<CUdevice> getNativeDevice(const Device &D);
Expected<CUcontext> getNativeContext(const Device &D);
Expected<CUstream> getNativeStream(const Stream &S);
Expected<CUevent> getNativeEvent(const Event &E);
Expected<CUfunction> getNativeFunction(const KernelBase &K);

/// The address of the first element of device memory or of a slice. Work that
/// uses it on one of the device's Streams keeps dropped memory from being
/// reused; work on any other CUDA stream must end before the memory is dropped.
template <typename Memory>
Expected<typename Memory::ElementTy *> getDevicePointer(const Memory &Source) {
  using T = typename Memory::ElementTy;
  Expected<void *> Address =
      detail::exposeCUDAMemory(detail::onDevice(Source).Range, sizeof(T));
  if (!Address)
    return Address.takeError();
  return static_cast<T *>(*Address);
}
/// @}

/// \name Adopting
/// A handle stays the caller's. It must belong to the device's primary context
/// and outlive the result.
/// @{

/// Null and `CU_STREAM_LEGACY` mean the legacy default stream.
/// `CU_STREAM_PER_THREAD` is refused, since any thread may use a Stream.
Expected<Stream> adoptStream(const Device &D, CUstream Native);

/// Clear `Options.Timing` for an event made with `CU_EVENT_DISABLE_TIMING`.
Expected<Event> adoptEvent(const Device &D, CUevent Native,
                           EventOptions Options = {});

/// The elements must lie in one allocation on the device, or in managed memory.
/// `Release`, if given, runs once the result is dropped and the work that uses
/// it is done; it does not run if this call fails.
template <typename T>
Expected<GlobalDeviceMemory<T>>
adoptMemory(const Device &D, T *Pointer, std::size_t Count,
            std::function<void()> Release = {}) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "elements must be trivially copyable and not const");
  Expected<detail::MemoryHandle> Handle = detail::adoptCUDAMemory(
      D, Pointer, Count, sizeof(T), alignof(T), std::move(Release));
  if (!Handle)
    return Handle.takeError();
  return detail::makeDeviceMemory<T>(std::move(*Handle));
}
/// @}

} // namespace cuda
} // namespace streamexecutor
