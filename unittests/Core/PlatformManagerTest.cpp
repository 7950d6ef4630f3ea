#include <string>
#include <vector>

#include "NewProcess.h"

namespace streamexecutor::test {
namespace {

TEST(PlatformManager, FindsTheBuiltInPlatformsInAnyLetterCase) {
  std::vector<Platform *> All = PlatformManager::getPlatforms();
  ASSERT_GE(All.size(), 3U);
  EXPECT_EQ(All[0]->getName(), "CUDA");
  EXPECT_EQ(All[1]->getName(), "OpenCL");
  EXPECT_EQ(All[2]->getName(), "host");
  EXPECT_EQ(valueOf(PlatformManager::getPlatformByName("cuda")), All[0]);
  EXPECT_EQ(valueOf(PlatformManager::getPlatformByName("oPENcl")), All[1]);
  EXPECT_EQ(valueOf(PlatformManager::getPlatformByName("HOST")), All[2]);
}

TEST(PlatformManager, ListsTheKnownNamesForAnUnknownOne) {
  EXPECT_THAT(PlatformManager::getPlatformByName("Metal"),
              failsWith("Metal", "CUDA", "OpenCL", "host"));
  EXPECT_THAT(PlatformManager::getPlatformByName(""), failsWith());
}

TEST(PlatformManager, APlatformHasDevicesOrSaysWhyNot) {
  for (const Platform *Each : PlatformManager::getPlatforms()) {
    std::size_t Count = Each->getDeviceCount();
    std::string Reason = Each->getUnavailableReason();
    EXPECT_EQ(Reason.empty(), Count != 0) << Each->getName();
    EXPECT_THAT(Each->getDevice(Count), failsWith(Each->getName(), Reason));
    EXPECT_THAT(Each->getDevice(SIZE_MAX), failsWith());
  }
}

TEST(PlatformManager, TheHostIsOneDeviceNamedHost) {
  Device Host = getDevice("host");
  EXPECT_EQ(Host.getName(), "host");
  EXPECT_EQ(Host.getDescription().Kind, DeviceKind::CPU);
  EXPECT_EQ(Host.getPlatform()->getDeviceCount(), 1U);
}

TEST(DefaultDevice, IsTheFirstGPUOrElseTheHost) {
  runWithSetting("SE_PLATFORM", "", [] {
    std::vector<Device> Ranked = getAllDevices();
    std::erase_if(Ranked, [](const Device &D) {
      return D.getDescription().Kind != DeviceKind::GPU;
    });
    Ranked.push_back(getDevice("host"));
    EXPECT_TRUE(valueOf(PlatformManager::getDefaultDevice()) == Ranked.front());
  });
}

TEST(DefaultDevice, FollowsTheSetting) {
  runWithSetting("SE_PLATFORM", " Host:0 ", [] {
    EXPECT_EQ(valueOf(PlatformManager::getDefaultDevice()).getName(), "host");
  });
}

TEST(DefaultDevice, NeverFallsBackFromABadSetting) {
  for (const char *Value : {"metal", "host:1", "host:x"})
    runWithSetting("SE_PLATFORM", Value, [] {
      EXPECT_THAT(PlatformManager::getDefaultDevice(),
                  failsWith("SE_PLATFORM"));
    });
}

TEST(Settings, TheMemoryLimitReachesThePool) {
  runWithSetting("SE_MEMORY_LIMIT", "8MiB", [] {
    Device Host = getDevice("host");
    EXPECT_EQ(Host.getMemoryLimit(), 8U << 20);
    EXPECT_OK(Host.allocateDeviceMemory<char>(8 << 20));
    EXPECT_THAT(Host.allocateDeviceMemory<char>(9 << 20),
                failsWith("SE_MEMORY_LIMIT"));
  });
}

TEST(Settings, ABadValueFailsTheOpeningOfADevice) {
  for (const char *Name : {"SE_MEMORY_LIMIT", "SE_NUM_THREADS", "SE_LOG"})
    runWithSetting(Name, "plenty", [Name] {
      Platform *Host = valueOf(PlatformManager::getPlatformByName("host"));
      EXPECT_THAT(Host->getDevice(0), failsWith(Name, "plenty"));
    });
}

} // namespace
} // namespace streamexecutor::test
