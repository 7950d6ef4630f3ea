#include <cstdlib>
#include <filesystem>

#include "OpenCLTest.h"
#include "opencl/OpenCLDiscovery.h"

namespace streamexecutor::test {
namespace {

using detail::OpenCLAPI;

TEST(OpenCLDiscovery, WithoutADriverThePlatformIsEmptyAndSaysWhatToInstall) {
  std::string Empty = testing::TempDir() + "NoDriversXXXXXX";
  ASSERT_NE(mkdtemp(Empty.data()), nullptr);
  setenv("OCL_ICD_VENDORS", Empty.c_str(), 1);
  unsetenv("OCL_ICD_FILENAMES");

  Platform *OpenCL = valueOf(PlatformManager::getPlatformByName("OpenCL"));
  EXPECT_EQ(OpenCL->getDeviceCount(), 0U);
  std::string Package =
      cl().GetPlatformIDs ? "pocl-opencl-icd" : "ocl-icd-libopencl1";
  EXPECT_THAT(OpenCL->getUnavailableReason(), testing::HasSubstr(Package));
  EXPECT_THAT(OpenCL->getDevice(0), failsWith(Package));
  std::filesystem::remove(Empty);
}

struct FakeDevice {
  cl_device_type Type;
  std::string Version = "OpenCL 3.0";
  cl_bool IsAvailable = CL_TRUE;
};
using FakeDriver = std::vector<FakeDevice>;

std::vector<FakeDriver> Drivers;

template <typename Handle, typename T>
cl_int list(std::vector<T> &Items, Handle *Handles, cl_uint *Count) {
  if (Count)
    *Count = static_cast<cl_uint>(Items.size());
  for (std::size_t Index = 0; Handles && Index < Items.size(); ++Index)
    Handles[Index] = reinterpret_cast<Handle>(&Items[Index]);
  return Items.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

cl_int describe(cl_device_id Id, cl_device_info Key, std::size_t Size,
                void *Value, std::size_t *Needed) {
  const auto &Fake = *reinterpret_cast<FakeDevice *>(Id);
  const void *Answer = Fake.Version.c_str();
  if (Key == CL_DEVICE_TYPE)
    Answer = &Fake.Type;
  else if (Key == CL_DEVICE_AVAILABLE)
    Answer = &Fake.IsAvailable;
  if (Needed)
    *Needed = Fake.Version.size() + 1;
  if (Value)
    std::memcpy(Value, Answer, Size);
  return CL_SUCCESS;
}

Expected<std::vector<cl_device_id>> discover(std::vector<FakeDriver> Fakes) {
  Drivers = std::move(Fakes);
  DriverOverride<&OpenCLAPI::GetPlatformIDs> Platforms(
      [](cl_uint, cl_platform_id *Handles, cl_uint *Count) {
        return list(Drivers, Handles, Count);
      });
  DriverOverride<&OpenCLAPI::GetDeviceIDs> Devices(
      [](cl_platform_id Driver, cl_device_type, cl_uint, cl_device_id *Handles,
         cl_uint *Count) {
        return list(*reinterpret_cast<FakeDriver *>(Driver), Handles, Count);
      });
  DriverOverride<&OpenCLAPI::GetDeviceInfo> Info(describe);
  return detail::listOpenCLDevices();
}

cl_device_id getId(std::size_t Driver, std::size_t Index) {
  return reinterpret_cast<cl_device_id>(&Drivers[Driver][Index]);
}

TEST(OpenCLDiscovery, ListsEveryVendorsDevicesWithGPUsFirst) {
  auto Ids = valueOf(discover({{{CL_DEVICE_TYPE_CPU}, {CL_DEVICE_TYPE_GPU}},
                               {},
                               {{CL_DEVICE_TYPE_ACCELERATOR},
                                {CL_DEVICE_TYPE_GPU, "OpenCL 1.2 Vendor"}}}));
  EXPECT_EQ(Ids,
            (std::vector{getId(0, 1), getId(2, 1), getId(0, 0), getId(2, 0)}));
}

TEST(OpenCLDiscovery, LeavesOutOldAndUnavailableDevices) {
  EXPECT_THAT(discover({{{CL_DEVICE_TYPE_GPU, "OpenCL 1.1 Vendor"},
                         {CL_DEVICE_TYPE_GPU, "OpenCL 3.0", CL_FALSE}}}),
              failsWith(absl::StatusCode::kUnavailable, "OpenCL 1.2"));
}

} // namespace
} // namespace streamexecutor::test
