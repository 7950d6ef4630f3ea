/// \file
/// Builds programs for one device.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opencl/OpenCLContext.h"

namespace streamexecutor::detail {

struct OpenCLSource {
  std::string Text;
  /// As `clBuildProgram` takes them.
  std::string Options;
};

/// The error holds the build log.
Expected<OpenCLOwner<cl_program>> buildProgram(const OpenCLContext &Context,
                                               const OpenCLSource &Source);

/// `Binary` came from getProgramBinary, on the same device and driver. Drivers
/// do not check it thoroughly.
Expected<OpenCLOwner<cl_program>>
buildProgramFromBinary(const OpenCLContext &Context, std::string_view Binary,
                       const std::string &Options);

Expected<std::string> getProgramBinary(cl_program Program);

std::vector<std::string> getKernelNames(cl_program Program);

/// The error lists the kernels that the program does have.
Expected<OpenCLOwner<cl_kernel>> findKernel(cl_program Program,
                                            const std::string &Name);

} // namespace streamexecutor::detail
