/// \file
/// Runs the programs of NVIDIA's CUDA toolkit.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "CUDA/Architecture.h"
#include "Options.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

/// PTX text or a cubin, and what it is for.
struct CUDAImage {
  Architecture Target;
  std::string Bytes;
};

/// A toolkit, and a temporary folder for its files. A program's failure is an
/// error that holds what it printed.
class Toolkit {
public:
  /// What to tell a user who has none.
  static constexpr const char *Missing =
      "the CUDA toolkit's nvcc was not found; install it, or set CUDA_HOME";

  /// Null if there is none, unless `Asked` names a folder: that is an error.
  static llvm::Expected<std::unique_ptr<Toolkit>> find(const Options &Asked);

  Toolkit(std::string Programs, std::string Scratch, const Options &Asked);
  Toolkit(const Toolkit &) = delete;
  Toolkit &operator=(const Toolkit &) = delete;
  ~Toolkit();

  /// Compiles the .cu file to PTX, with the kernels that `Instances` name, and
  /// adds the files that it read to `Dependencies`.
  llvm::Expected<CUDAImage> compile(const Options &Asked,
                                    const std::vector<std::string> &Instances,
                                    const Architecture &Target,
                                    std::vector<std::string> &Dependencies);

  /// Makes a cubin of every kernel, or only of the one that has `Symbol`.
  llvm::Expected<CUDAImage> assemble(const CUDAImage &PTX,
                                     const Architecture &Target,
                                     const std::string &Symbol = {});

  llvm::Expected<std::string> makeFatbin(const std::vector<CUDAImage> &Cubins,
                                         const std::vector<CUDAImage> &Texts);

  llvm::Expected<std::string> disassemble(const CUDAImage &Cubin);

  /// What the last program printed. After assembling one kernel, that is a
  /// list of its resources.
  const std::string &getLog() const { return Log; }

private:
  std::string getPath(const std::string &Name) const;
  /// Empty if it is not installed.
  std::string findProgram(const char *Name) const;
  llvm::Error write(const std::string &Name, const std::string &Content) const;
  llvm::Expected<std::string> read(const std::string &Name) const;
  /// Rewrites a log so that it names no file that is about to be deleted.
  std::string hideScratchFiles(llvm::StringRef Printed) const;
  llvm::Error run(const char *Name, const std::vector<std::string> &Arguments);

  std::string Programs;
  std::string Scratch;
  std::string SourcePath;
  /// What ptxas needs to know of the user's options for nvcc.
  std::vector<std::string> AssemblerOptions;
  std::string Log;
};

} // namespace streamexecutor::kernelc
