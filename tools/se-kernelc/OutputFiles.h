/// \file
/// Puts se-kernelc's results on disk.

#pragma once

#include <string>
#include <vector>

#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

struct OutputFile {
  std::string Path;
  std::string Bytes;
};

/// Makes their folders, and replaces no file until all have been written.
llvm::Error writeAllOrNone(const std::vector<OutputFile> &Files);

/// A rule in the form that Make and Ninja read, with absolute paths.
std::string formatDependencies(const std::string &Target,
                               const std::vector<std::string> &Dependencies);

} // namespace streamexecutor::kernelc
