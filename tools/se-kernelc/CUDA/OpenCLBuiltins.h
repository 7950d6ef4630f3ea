/// \file
/// OpenCL C's built-in functions for NVIDIA's GPUs: libclc, and what it lacks.

#pragma once

#include <string>

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace streamexecutor::kernelc {

/// Defines the built-ins that the module calls. A call that cannot be served is
/// left as the call of a declaration.
llvm::Error defineOpenCLBuiltins(llvm::Module &Code,
                                 const std::string &LibclcPath);

} // namespace streamexecutor::kernelc
