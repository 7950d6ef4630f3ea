#include "TestSupport.h"

namespace streamexecutor::test {

bool requirePlatform(std::string_view PlatformName) {
  Platform *Found = valueOf(PlatformManager::getPlatformByName(PlatformName));
  if (Found->getDeviceCount() != 0)
    return true;
  skipUnlessRequired(PlatformName, Found->getName() + " has no device: " +
                                       Found->getUnavailableReason());
  return false;
}

Device getDevice(std::string_view PlatformName, std::size_t Index) {
  Platform *Found = valueOf(PlatformManager::getPlatformByName(PlatformName));
  return valueOf(Found->getDevice(Index));
}

std::vector<Device> getAllDevices() {
  std::vector<Device> Devices;
  for (const DeviceSlot &Slot : getDeviceSlots())
    if (Slot.Index)
      Devices.push_back(getDevice(Slot.PlatformName, *Slot.Index));
  return Devices;
}

std::ostream &operator<<(std::ostream &Out, const DeviceSlot &Slot) {
  return Out << Slot.PlatformName << '_'
             << (Slot.Index ? std::to_string(*Slot.Index) : "none");
}

std::vector<DeviceSlot> getDeviceSlots() {
  std::vector<DeviceSlot> Slots;
  for (const Platform *Each : PlatformManager::getPlatforms()) {
    if (Each->getDeviceCount() == 0)
      Slots.push_back({Each->getName(), std::nullopt});
    for (std::size_t Index = 0; Index < Each->getDeviceCount(); ++Index)
      Slots.push_back({Each->getName(), Index});
  }
  return Slots;
}

void DeviceTest::SetUp() {
  const DeviceSlot &Slot = GetParam();
  if (requirePlatform(Slot.PlatformName))
    Found.push_back(getDevice(Slot.PlatformName, Slot.Index.value_or(0)));
}

} // namespace streamexecutor::test
