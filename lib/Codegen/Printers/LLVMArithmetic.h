/// \file
/// Primitives and conversions in LLVM IR.

#pragma once

#include <span>

#include "Codegen/Printers/LLVMWriter.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail::ir {

LLVMValue writeCompute(LLVMWriter &Out, const CodeTarget &Target,
                       Primitive Operation, std::span<const LLVMValue> Inputs);

LLVMValue writeConvert(LLVMWriter &Out, const LLVMValue &V, Scalar To);

} // namespace streamexecutor::detail::ir
