/// \file
/// Chooses which of a spec's formats to load.

#pragma once

#include <memory>
#include <span>

#include "cuda/CUDAModule.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Loads the first of cubin, fatbin, PTX and file that fits the device. Code
/// that is broken, rather than meant for another GPU, is an error at once.
Expected<std::unique_ptr<PlatformKernel>>
loadCUDAKernel(CUDAModuleCache &Modules, const DeviceDescription &Description,
               const MultiKernelLoaderSpec &Spec,
               std::span<const KernelParameter> Signature);

} // namespace streamexecutor::detail
