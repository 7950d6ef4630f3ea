#include "opencl/OpenCLPlatform.h"

#include "opencl/OpenCLDevice.h"
#include "opencl/OpenCLDiscovery.h"

namespace streamexecutor::detail {
namespace {

class OpenCLPlatform final : public Platform {
public:
  OpenCLPlatform() : Platform("OpenCL") {}

private:
  Expected<std::size_t> discoverDevices() override {
    SE_TRY(loadOpenCL());
    SE_TRY_ASSIGN(Ids, listOpenCLDevices());
    return Ids.size();
  }

  Expected<std::unique_ptr<PlatformDevice>>
  openDevice(std::size_t Index) override {
    return OpenCLDevice::open(Ids[Index]);
  }

  std::vector<cl_device_id> Ids;
};

} // namespace

std::unique_ptr<Platform> makeOpenCLPlatform() {
  return std::make_unique<OpenCLPlatform>();
}

} // namespace streamexecutor::detail
