/// \file
/// Turns a program into native code for the host platform.

#pragma once

#include <string>
#include <vector>

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

struct HostEntry {
  /// The C symbol of a `const detail::HostKernelImage` (detail/HostImage.h in
  /// the library's headers). Empty if the host cannot run the kernel.
  std::string Symbol;
  /// Then why: "it uses inline PTX".
  std::string WhyNot;
};

struct HostCode {
  /// A position-independent object file, even if it holds no kernel. It needs
  /// only libstreamexecutor and the C library.
  std::string Object;
  /// One for each of the program's kernels.
  std::vector<HostEntry> Entries;
};

/// Every symbol that the object exports starts with `SymbolPrefix`.
llvm::Expected<HostCode> compileForHost(const Options &Asked,
                                        const Program &Source,
                                        const std::string &SymbolPrefix);

} // namespace streamexecutor::kernelc
