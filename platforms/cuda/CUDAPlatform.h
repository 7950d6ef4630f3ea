/// \file
/// NVIDIA GPUs, through the driver API.

#pragma once

#include <memory>

#include "streamexecutor/Platform.h"

namespace streamexecutor::detail {

/// The driver is opened when the platform is first asked for its devices.
std::unique_ptr<Platform> makeCUDAPlatform();

} // namespace streamexecutor::detail
