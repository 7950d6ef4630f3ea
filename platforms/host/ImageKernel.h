/// \file
/// Kernels that se-kernelc compiled for the host.

#pragma once

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Null unless the spec's host code came from addHostImage or noteNoHostCode.
Expected<std::unique_ptr<PlatformKernel>>
loadHostImage(const MultiKernelLoaderSpec &Spec,
              std::span<const KernelParameter> Signature);

/// The threads in each block of the launch that the calling thread works on.
std::uint32_t getRunningBlockSize();

} // namespace streamexecutor::detail
