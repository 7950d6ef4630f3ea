/// \file
/// A device that compiles as an H100 does, and can do nothing else.

#pragma once

#include "streamexecutor/Device.h"

namespace streamexecutor::test {

Device getStandInGPU();

} // namespace streamexecutor::test
