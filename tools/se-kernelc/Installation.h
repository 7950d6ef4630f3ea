/// \file
/// Finds the files that se-kernelc needs, wherever it has been moved.

#pragma once

#include "Options.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

/// Sets the paths of Clang's headers, the prelude and libclc, and adds the
/// library's include folder.
llvm::Error findInstalledFiles(const char *ProgramName, Options &Asked);

} // namespace streamexecutor::kernelc
