/// \file
/// Streams and events on the CPU: a queue each, drained by the thread pool.

#pragma once

#include <memory>

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

std::unique_ptr<PlatformStream> makeHostStream();
std::unique_ptr<PlatformEvent> makeHostEvent();

} // namespace streamexecutor::detail
