/// \file
/// What one run of se-kernelc is asked to do.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace streamexecutor::kernelc {

enum class Language : std::uint8_t { CUDA, OpenCL };

/// "tile<32>=Tile32".
struct Instantiation {
  std::string Expression;
  std::string Name;
  /// Whether a source that does not declare the kernel may pass it over.
  bool IsOptional = false;
};

struct Options {
  std::string SourcePath;
  Language Dialect = Language::CUDA;
  std::string Namespace;
  /// Ends with the folder that holds streamexecutor/device.
  std::vector<std::string> IncludeFolders;
  /// "NAME" or "NAME=VALUE".
  std::vector<std::string> Defines;
  std::vector<Instantiation> Instantiations;

  /// Spelled as for CMake: "90", "90a", "90-real" or "90-virtual".
  std::vector<std::string> CUDAArchitectures;
  /// Further arguments for nvcc.
  std::vector<std::string> CUDAOptions;
  /// The year of the C++ that a CUDA file is written in.
  std::string CUDAStandard = "20";
  /// The CUDA toolkit's root folder; empty to search for one.
  std::string CUDAPath;
  /// LLVM's name for the processor, or "native"; empty for code that runs on
  /// any of this family and picks the best of several versions.
  std::string HostProcessor;

  /// Clang's own headers are in this folder's include/.
  std::string ClangResourceFolder;
  /// Holds se_cuda_prelude.h.
  std::string PreludeFolder;
  /// libclc's nvptx64--nvidiacl.bc.
  std::string LibclcPath;
};

} // namespace streamexecutor::kernelc
