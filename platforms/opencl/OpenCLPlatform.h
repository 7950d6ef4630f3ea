/// \file
/// The platform of every OpenCL device, whatever its vendor.

#pragma once

#include <memory>

#include "streamexecutor/Platform.h"

namespace streamexecutor::detail {

std::unique_ptr<Platform> makeOpenCLPlatform();

} // namespace streamexecutor::detail
