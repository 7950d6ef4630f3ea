/// \file
/// How a platform's interop functions get between public objects and its own.
/// Each fails for a moved-from object.

#pragma once

#include <functional>
#include <memory>

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

PlatformDevice &getPlatformDevice(const Device &D);
Expected<PlatformStream *> getPlatformStream(const Stream &S);
Expected<PlatformKernel *> getPlatformKernel(const KernelBase &K);

/// From here on the event counts as recorded, since the caller may record it.
Expected<PlatformEvent *> exposeEvent(const Event &E);

struct ExposedMemory {
  Device Owner;
  void *Handle;
  void *HostPointer;
  /// Of the range's first element, in bytes.
  std::size_t Offset;
};

/// Fixes the memory's address. From here on, work on any of the device's
/// streams counts as a use of it.
Expected<ExposedMemory> exposeMemory(const MemoryRange &Range,
                                     std::size_t ElementBytes);

Expected<Stream> adoptStream(const Device &D,
                             std::unique_ptr<PlatformStream> Native);
Event adoptEvent(const Device &D, std::unique_ptr<PlatformEvent> Native,
                 EventOptions Options);

/// `Release`, if any, runs once the memory is dropped and its work is done.
MemoryHandle adoptMemory(const Device &D, const PlatformMemory &Native,
                         std::size_t ElementCount,
                         std::function<void()> Release);

/// The parameter as C++ spells it, such as "GlobalDeviceMemory<const float>".
std::string formatParameter(const KernelParameter &Parameter);
/// The whole type, such as "Kernel<float, GlobalDeviceMemory<float>>".
std::string formatSignature(std::span<const KernelParameter> Signature);

} // namespace streamexecutor::detail
