/// \file
/// Compiles generated LLVM IR for the CPU.

#pragma once

#include <memory>

#include "Executor/KernelCompiler.h"
#include "host/llvm/HostProcessor.h"

namespace streamexecutor::detail {

/// Its binaries are object files. libLLVM is opened when first needed.
std::unique_ptr<KernelCompiler> makeLLVMCompiler(HostFeatures Features);

} // namespace streamexecutor::detail
