/// \file
/// Turns a program into code for NVIDIA's GPUs, and shows what came of it.

#pragma once

#include <string>
#include <vector>

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

struct CUDACode {
  /// Machine code for the chosen architectures, with the PTX; may be empty.
  std::string Fatbin;
  /// May be empty if there is a fatbin.
  std::string PTX;
  /// The lowest compute capability that the PTX serves, such as 75.
  int PTXArchitecture = 0;
  /// The name there of each of the program's kernels.
  std::vector<std::string> Symbols;
  /// If there is no code at all, as without a toolkit: why.
  std::string WhyNot;
  /// Files that the vendor's compiler read and the front end may not have.
  std::vector<std::string> Dependencies;
};

/// An error holds the compiler's diagnostics.
llvm::Expected<CUDACode> compileForCUDA(const Options &Asked,
                                        const Program &Source);

} // namespace streamexecutor::kernelc
