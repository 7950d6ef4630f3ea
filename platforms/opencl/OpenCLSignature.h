/// \file
/// Compares a `Kernel<...>` type with the kernel that was built.

#pragma once

#include <span>

#include "opencl/OpenCLProgram.h"
#include "streamexecutor/KernelSignature.h"

namespace streamexecutor::detail {

/// The build option without which only the parameters' count can be checked.
inline constexpr const char *SignatureBuildOption = "-cl-kernel-arg-info";

/// `Kernel` was built from `Source`. What the driver does not reveal passes.
Error checkSignature(const OpenCLContext &Context, cl_kernel Kernel,
                     const OpenCLSource &Source,
                     std::span<const KernelParameter> Signature);

} // namespace streamexecutor::detail
