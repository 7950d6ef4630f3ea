/// \file
/// NVRTC's symbol table.

#pragma once

#include <string>
#include <vector>

#include <nvrtc.h>

#include "Support/DynamicLibrary.h"

/// Each function, less its "nvrtc".
#define SE_NVRTC_FUNCTIONS(X)                                                  \
  X(AddNameExpression)                                                         \
  X(CompileProgram)                                                            \
  X(CreateProgram)                                                             \
  X(DestroyProgram)                                                            \
  X(GetCUBIN)                                                                  \
  X(GetCUBINSize)                                                              \
  X(GetErrorString)                                                            \
  X(GetLoweredName)                                                            \
  X(GetNumSupportedArchs)                                                      \
  X(GetPTX)                                                                    \
  X(GetPTXSize)                                                                \
  X(GetProgramLog)                                                             \
  X(GetProgramLogSize)                                                         \
  X(GetSupportedArchs)                                                         \
  X(Version)

namespace streamexecutor::detail {

struct NVRTCAPI {
  static Expected<NVRTCAPI> load(const LibraryRequest &Request);

#define SE_DECLARE_FUNCTION(Name) decltype(&nvrtc##Name) Name = nullptr;
  SE_NVRTC_FUNCTIONS(SE_DECLARE_FUNCTION)
#undef SE_DECLARE_FUNCTION

  std::string Path;
  /// Such as 12040.
  int Release = 0;
  /// The compute capabilities that it compiles for, such as 90, in order.
  std::vector<int> Architectures;
};

/// One of a program's outputs; empty if it has none.
std::string readOutput(nvrtcProgram Program,
                       nvrtcResult (*GetSize)(nvrtcProgram, std::size_t *),
                       nvrtcResult (*Get)(nvrtcProgram, char *));

} // namespace streamexecutor::detail
