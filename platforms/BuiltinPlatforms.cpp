#include "Executor/BuiltinPlatforms.h"

#include "Support/Errors.h"
#include "host/HostPlatform.h"
#include "streamexecutor/PlatformDevice.h"
#ifdef SE_WITH_CUDA
#include "cuda/CUDAPlatform.h"
#endif
#ifdef SE_WITH_OPENCL
#include "opencl/OpenCLPlatform.h"
#endif

namespace streamexecutor::detail {
namespace {

/// Stands in for a platform whose headers were missing at configure time.
class OmittedPlatform : public Platform {
public:
  explicit OmittedPlatform(std::string Name) : Platform(std::move(Name)) {}

private:
  Expected<std::size_t> discoverDevices() override {
    return unavailable("this StreamExecutor was built without the ", getName(),
                       " headers; install them and build it again");
  }
  Expected<std::unique_ptr<PlatformDevice>>
  openDevice(std::size_t /*Index*/) override {
    return discoverDevices().takeError();
  }
};

} // namespace

std::vector<std::unique_ptr<Platform>> makeBuiltinPlatforms() {
  std::vector<std::unique_ptr<Platform>> Platforms;
#ifdef SE_WITH_CUDA
  Platforms.push_back(makeCUDAPlatform());
#else
  Platforms.push_back(std::make_unique<OmittedPlatform>("CUDA"));
#endif
#ifdef SE_WITH_OPENCL
  Platforms.push_back(makeOpenCLPlatform());
#else
  Platforms.push_back(std::make_unique<OmittedPlatform>("OpenCL"));
#endif
  Platforms.push_back(makeHostPlatform());
  return Platforms;
}

} // namespace streamexecutor::detail
