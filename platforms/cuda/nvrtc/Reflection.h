/// \file
/// What NVIDIA's tools say about a compiled kernel.

#pragma once

#include <string>

#include "Executor/SourceCompiler.h"

namespace streamexecutor::detail {

/// Reads the output of `ptxas -v`.
Expected<KernelResources> readResources(const CompiledSource &Code,
                                        const std::string &Symbol);

/// Runs the `nvdisasm` on PATH, or else that of NVRTC's toolkit.
Expected<std::string> disassembleKernel(const CompiledSource &Code,
                                        const std::string &Symbol,
                                        const std::string &NVRTCPath);

} // namespace streamexecutor::detail
