/// \file
/// Compiles generated CUDA C++.

#pragma once

#include <cstdint>
#include <memory>

#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

class CUDAModuleCache;

struct NVRTCTarget {
  /// Such as 90.
  int ComputeCapability = 0;
  /// The newest CUDA that the driver supports, such as 12040.
  int DriverVersion = 0;
  std::int64_t ResidentThreads = 1;
};

/// Its binaries are cubins, or PTX for a GPU newer than NVRTC, which is opened
/// only to compile. Without `Modules` it needs no GPU, and loads nothing.
std::unique_ptr<KernelCompiler> makeNVRTCCompiler(const NVRTCTarget &GPU,
                                                  CUDAModuleCache *Modules);

} // namespace streamexecutor::detail
