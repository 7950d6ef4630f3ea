/// \file
/// Makes PTX from the front end's IR with LLVM alone.

#pragma once

#include <string>

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

/// The compute capability of the PTX that is made from OpenCL C.
constexpr int OpenCLArchitecture = 50;

struct TranslatedOpenCL {
  std::string IR;
  /// Each kernel keeps its symbol. Empty if there is a `WhyNot`.
  std::string PTX;
  std::string WhyNot;
};

llvm::Expected<TranslatedOpenCL> translateOpenCL(const Options &Asked,
                                                 const Program &Source);

/// The program's IR as text, optimised but not otherwise changed.
llvm::Expected<std::string> printOptimizedIR(const Program &Source);

} // namespace streamexecutor::kernelc
