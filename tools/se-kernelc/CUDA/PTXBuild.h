/// \file
/// A program of either language as PTX, from which all else is made.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "CUDA/Toolkit.h"
#include "Options.h"
#include "Program.h"

namespace streamexecutor::kernelc {

struct PTXBuild {
  static llvm::Expected<PTXBuild> create(const Options &Asked,
                                         const Program &Source);

  /// The text that was made for an architecture, or else the oldest.
  const CUDAImage &getTextFor(const Architecture &Target) const;

  /// Null without one.
  std::unique_ptr<Toolkit> Tools;
  /// Oldest first. Empty if there is a `WhyNot`.
  std::vector<CUDAImage> Texts;
  /// Those that were asked for or else the default ones, oldest first.
  std::vector<Architecture> Architectures;
  /// The entry point of each of the program's kernels, in every text.
  std::vector<std::string> Symbols;
  std::vector<std::string> Dependencies;
  std::string WhyNot;
};

} // namespace streamexecutor::kernelc
