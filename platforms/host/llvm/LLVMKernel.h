/// \file
/// Links an object file into the process as a kernel.

#pragma once

#include <memory>
#include <span>
#include <string>

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// `Name` is a HostEntryPoint in `Object`. Destroying the kernel frees its
/// code.
Expected<std::unique_ptr<PlatformKernel>>
loadLLVMKernel(const std::string &Object, const std::string &Name,
               std::span<const KernelParameter> Signature);

} // namespace streamexecutor::detail
