/// \file
/// From kernel IR to a loaded kernel.

#pragma once

#include <memory>
#include <string>

#include "Codegen/IR.h"
#include "Executor/KernelCompiler.h"
#include "Executor/KernelState.h"

namespace streamexecutor::detail {

/// Checks every rule in IR.h. A failure is a fault of this library.
Error verify(const ir::Function &Kernel, const CodeTarget &Target);

/// Source text in the target's dialect. It includes no header.
std::string print(const ir::Function &Kernel, const CodeTarget &Target);

/// Verifies and prints, then loads from the disk cache or compiles and counts
/// that. The device has a compiler. Launch the result with a block of
/// `Kernel.GroupSize`; its memory parameters have one-byte elements.
Expected<std::shared_ptr<KernelState>>
compileKernel(DeviceState &Device, const ir::Function &Kernel);

/// The same with another compiler whose kernels the device can run.
Expected<std::shared_ptr<KernelState>> compileKernel(DeviceState &Device,
                                                     const ir::Function &Kernel,
                                                     KernelCompiler &Compiler);

} // namespace streamexecutor::detail
