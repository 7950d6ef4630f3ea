/// \file
/// Finds the devices of all installed drivers.

#pragma once

#include <vector>

#include "opencl/OpenCLAPI.h"

namespace streamexecutor::detail {

/// The usable devices, GPUs first, or why there are none.
Expected<std::vector<cl_device_id>> listOpenCLDevices();

} // namespace streamexecutor::detail
