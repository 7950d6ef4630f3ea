/// \file
/// The generations of NVIDIA's GPUs that code is made for.

#pragma once

#include <string>
#include <vector>

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

struct Architecture {
  /// From "90", "sm_90", "90a", "90-real" or "90-virtual".
  static llvm::Expected<Architecture> parse(llvm::StringRef Text);

  /// "90a".
  std::string getName() const { return std::to_string(Number) + Suffix; }

  /// The compute capability.
  int Number = 0;
  /// "a" or "f", for features that later GPUs may lack; or empty.
  std::string Suffix{};
  bool WantsMachineCode = true;
  bool WantsPTX = true;
};

/// The oldest that CUDA 13 knows, and the one that Clang compiles for.
constexpr int BaseArchitecture = 75;

/// Those that the options name, each once and oldest first.
llvm::Expected<std::vector<Architecture>>
getNamedArchitectures(const Options &Asked);

/// Whether the user's own CUDA files or definitions hold `__CUDA_ARCH__`.
bool mentionsArchitecture(const Options &Asked, const Program &Source);

} // namespace streamexecutor::kernelc
