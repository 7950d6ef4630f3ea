/// \file
/// A family of devices that one driver serves.

#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "streamexecutor/Device.h"
#include "streamexecutor/Error.h"

namespace streamexecutor {

class PlatformDevice;

/// Looks for its devices on first use, and opens each when it is first asked
/// for. Thread-safe. To add a platform, derive from this class, implement
/// PlatformDevice, and call PlatformManager::registerPlatform.
class Platform {
public:
  Platform(const Platform &) = delete;
  Platform &operator=(const Platform &) = delete;
  virtual ~Platform();

  const std::string &getName() const { return Name; }
  std::size_t getDeviceCount() const;
  Expected<Device> getDevice(std::size_t Index) const;
  /// Why there are no devices; empty if there are some.
  std::string getUnavailableReason() const;

protected:
  explicit Platform(std::string Name);

  /// The number of devices, or why there are none. Called once.
  virtual Expected<std::size_t> discoverDevices() = 0;
  /// Called for a valid index until it succeeds, by one thread at a time. The
  /// device is never destroyed.
  virtual Expected<std::unique_ptr<PlatformDevice>>
  openDevice(std::size_t Index) = 0;

private:
  class DeviceTable;

  std::string Name;
  std::unique_ptr<DeviceTable> Devices;
};

} // namespace streamexecutor
