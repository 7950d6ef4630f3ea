#include "opencl/OpenCLPlatform.h"

#include "Executor/Interop.h"
#include "Executor/MemorySharing.h"
#include "opencl/OpenCLDevice.h"
#include "opencl/OpenCLDiscovery.h"

namespace streamexecutor::detail {
namespace {

class OpenCLPlatform final : public Platform, public MemorySharing {
public:
  OpenCLPlatform() : Platform("OpenCL") {}

  DLDeviceType getDLPackType() const override { return kDLOpenCL; }
  bool hasAddresses() const override { return false; }
  Expected<PlatformMemory> borrow(const Device &Owner, void *Handle,
                                  std::size_t ByteCount) const override {
    SE_TRY_ASSIGN(std::size_t Size,
                  static_cast<OpenCLDevice &>(getPlatformDevice(Owner))
                      .measureForeignBuffer(static_cast<cl_mem>(Handle)));
    if (ByteCount > Size)
      return outOfRange(ByteCount, " bytes were named, but the buffer has ",
                        Size);
    return PlatformMemory{Handle, nullptr, ByteCount};
  }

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
