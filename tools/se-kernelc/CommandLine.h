/// \file
/// se-kernelc's arguments.

#pragma once

#include <string>

#include "Options.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

struct Command {
  Options Asked;
  std::string OutputFolder;
  /// Empty for none.
  std::string DependencyFile;
  /// What to print in place of writing files; empty to write them.
  std::string ViewName;
  /// Empty for every kernel.
  std::string KernelToShow;
};

/// Ends the process after --help, --version or an unknown option.
llvm::Expected<Command> parseCommandLine(int Count, char **Arguments);

} // namespace streamexecutor::kernelc
