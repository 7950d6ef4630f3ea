/// \file
/// Reads a source file with Clang.

#pragma once

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

/// An error holds the compiler's diagnostics.
llvm::Expected<Program> readProgram(const Options &Asked);

} // namespace streamexecutor::kernelc
