#include "cuda/CUDAPlatform.h"

#include "Executor/Interop.h"
#include "Executor/MemorySharing.h"
#include "Support/Errors.h"
#include "cuda/CUDADevice.h"

namespace streamexecutor::detail {
namespace {

class CUDAPlatform final : public Platform, public MemorySharing {
public:
  CUDAPlatform() : Platform("CUDA") {}

  DLDeviceType getDLPackType() const override { return kDLCUDA; }
  bool canImport(DLDeviceType Type) const override {
    return Type == kDLCUDA || Type == kDLCUDAManaged;
  }
  bool hasAddresses() const override { return true; }
  Expected<PlatformMemory> borrow(const Device &Owner, void *Handle,
                                  std::size_t ByteCount) const override {
    SE_TRY(static_cast<CUDADevice &>(getPlatformDevice(Owner))
               .checkForeignMemory(toCUDAAddress(Handle), ByteCount));
    return PlatformMemory{Handle, nullptr, ByteCount};
  }

private:
  Expected<std::size_t> discoverDevices() override {
    SE_TRY_ASSIGN(const CUDADriver *Driver, getCUDADriver());
    int Count = 0;
    if (CUresult Result = Driver->DeviceGetCount(&Count))
      return unavailable("the CUDA driver could not count its devices: ",
                         Driver->formatResult(Result));
    if (Count == 0)
      return unavailable("the CUDA driver finds no GPU");
    return static_cast<std::size_t>(Count);
  }

  Expected<std::unique_ptr<PlatformDevice>>
  openDevice(std::size_t Index) override {
    SE_TRY_ASSIGN(const CUDADriver *Driver, getCUDADriver());
    return CUDADevice::open(*Driver, Registry, static_cast<int>(Index));
  }

  CUDAHostRegistry Registry;
};

} // namespace

std::unique_ptr<Platform> makeCUDAPlatform() {
  return std::make_unique<CUDAPlatform>();
}

} // namespace streamexecutor::detail
