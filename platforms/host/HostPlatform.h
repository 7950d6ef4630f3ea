/// \file
/// The CPU as a platform with one device.

#pragma once

#include <memory>

#include "streamexecutor/Platform.h"

namespace streamexecutor::detail {

std::unique_ptr<Platform> makeHostPlatform();

bool isHostDevice(const Device &D);

} // namespace streamexecutor::detail
