/// \file
/// The process's list of platforms.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "streamexecutor/Error.h"
#include "streamexecutor/Platform.h"

namespace streamexecutor {

/// Platforms live until the process ends. Thread-safe.
class PlatformManager {
public:
  PlatformManager() = delete;

  /// "CUDA", "OpenCL", "host" or a registered name, in any letter case. A
  /// platform whose driver is missing exists, and has no devices.
  static Expected<Platform *> getPlatformByName(std::string_view Name);

  /// The built-in platforms, then registered ones in order.
  static std::vector<Platform *> getPlatforms();

  /// Fails if the name is taken.
  static Error registerPlatform(std::unique_ptr<Platform> NewPlatform);

  /// The device that `SE_PLATFORM` names; else the first GPU of the first
  /// platform that has one; else the host.
  static Expected<Device> getDefaultDevice();
};

} // namespace streamexecutor
