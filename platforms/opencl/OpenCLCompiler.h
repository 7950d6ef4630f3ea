/// \file
/// Compiles generated OpenCL C through the device's driver.

#pragma once

#include <memory>

#include "Executor/KernelCompiler.h"
#include "opencl/OpenCLContext.h"

namespace streamexecutor::detail {

/// Its binaries are the driver's. `Context` outlives it.
std::unique_ptr<KernelCompiler>
makeOpenCLCompiler(const OpenCLContext &Context);

} // namespace streamexecutor::detail
