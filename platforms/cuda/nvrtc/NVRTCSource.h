/// \file
/// What compiling the user's CUDA C++ needs beyond compiling generated code.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Executor/SourceCompiler.h"
#include "cuda/nvrtc/NVRTCAPI.h"

namespace streamexecutor::detail {

struct EmbeddedHeader {
  const char *Name;
  const char *Text;
};

/// Those of streamexecutor/device/, as they were when the library was built.
std::span<const EmbeddedHeader> getDeviceHeaders();

/// The folders that may hold a toolkit's bin and include, those around NVRTC's
/// own file first.
std::vector<std::string> listToolkitRoots(const std::string &NVRTCPath);

/// The folders of the toolkit's headers; empty if there are none.
std::vector<std::string> findToolkitHeaders(const std::string &NVRTCPath);

/// `Architecture` is NVRTC's option for it.
Expected<CompiledSource> compileWithNVRTC(const NVRTCAPI &API,
                                          const std::string &Architecture,
                                          const SourceJob &Job);

} // namespace streamexecutor::detail
