#include "StandInGPU.h"

#include "TestSupport.h"
#include "cuda/nvrtc/NVRTCCompiler.h"

namespace streamexecutor::test {
namespace {

Error refuse() { return make_error("this device only compiles"); }

struct CompilingDevice : PlatformDevice {
  DeviceDescription getDescription() const override { return {}; }
  Expected<std::unique_ptr<PlatformStream>>
  createStream(StreamOptions) override {
    return refuse();
  }
  Expected<std::unique_ptr<PlatformEvent>> createEvent(EventOptions) override {
    return refuse();
  }
  Expected<std::unique_ptr<PlatformKernel>>
  createKernel(const MultiKernelLoaderSpec &,
               std::span<const KernelParameter>) override {
    return refuse();
  }
  Expected<PlatformMemory> allocate(MemoryKind, std::size_t) override {
    return refuse();
  }
  void deallocate(MemoryKind, const PlatformMemory &) override {}
  detail::KernelCompiler *getCompiler() override { return Compiler.get(); }

  std::unique_ptr<detail::KernelCompiler> Compiler = detail::makeNVRTCCompiler(
      {.ComputeCapability = 90, .DriverVersion = 13000}, nullptr);
};

struct CompilingPlatform : Platform {
  CompilingPlatform() : Platform("stand-in") {}
  Expected<std::size_t> discoverDevices() override { return 1; }
  Expected<std::unique_ptr<PlatformDevice>> openDevice(std::size_t) override {
    return std::make_unique<CompilingDevice>();
  }
};

} // namespace

Device getStandInGPU() {
  static auto *Only = new CompilingPlatform;
  return valueOf(Only->getDevice(0));
}

} // namespace streamexecutor::test
