/// \file
/// Verified kernel IR as source text.

#pragma once

#include <algorithm>
#include <string>

#include "Codegen/IR.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail::ir {

/// CUDA C++ or OpenCL C.
std::string printC(const Function &Kernel, Dialect Language);

/// LLVM IR, for versions 16 to 22, that names no triple and no processor.
std::string printLLVM(const Function &Kernel, const CodeTarget &Target);

inline bool usesFloat64(const Function &Kernel) {
  return std::ranges::count(Kernel.Memories, Scalar::F64, &Memory::Element) ||
         std::ranges::any_of(Kernel.Body, [](const Instruction &I) {
           return I.Result.Element == Scalar::F64;
         });
}

} // namespace streamexecutor::detail::ir
