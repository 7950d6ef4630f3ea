#include "opencl/OpenCLDiscovery.h"

#include "Support/Log.h"

namespace streamexecutor::detail {
namespace {

/// Both listing calls report an empty list as an error. A driver that fails
/// in any other way must not hide the other vendors' devices either.
template <typename T, typename Function, typename... Keys>
std::vector<T> listAll(Function List, Keys... Key) {
  cl_uint Count = 0;
  if (List(Key..., 0, nullptr, &Count) != CL_SUCCESS || Count == 0)
    return {};
  std::vector<T> Items(Count);
  if (List(Key..., Count, Items.data(), nullptr) != CL_SUCCESS)
    return {};
  return Items;
}

bool isUsable(cl_device_id Id) {
  std::string Version = queryText(cl().GetDeviceInfo, Id, CL_DEVICE_VERSION);
  if (!Version.starts_with("OpenCL 1.0") &&
      !Version.starts_with("OpenCL 1.1") &&
      queryValue<cl_bool>(cl().GetDeviceInfo, Id, CL_DEVICE_AVAILABLE))
    return true;
  logMessage(LogLevel::Info, "leaving out ",
             queryText(cl().GetDeviceInfo, Id, CL_DEVICE_NAME), " (", Version,
             "): it is unavailable or older than OpenCL 1.2");
  return false;
}

bool isGPU(cl_device_id Id) {
  return queryValue<cl_device_type>(cl().GetDeviceInfo, Id, CL_DEVICE_TYPE) &
         CL_DEVICE_TYPE_GPU;
}

} // namespace

Expected<std::vector<cl_device_id>> listOpenCLDevices() {
  auto Drivers = listAll<cl_platform_id>(cl().GetPlatformIDs);
  if (Drivers.empty())
    return unavailable("the OpenCL ICD loader found no driver; install the "
                       "GPU vendor's, or the package pocl-opencl-icd");
  std::vector<cl_device_id> Ids;
  std::ptrdiff_t GPUCount = 0;
  for (cl_platform_id Driver : Drivers)
    for (cl_device_id Id :
         listAll<cl_device_id>(cl().GetDeviceIDs, Driver, CL_DEVICE_TYPE_ALL))
      if (isUsable(Id))
        Ids.insert(isGPU(Id) ? Ids.begin() + GPUCount++ : Ids.end(), Id);
  if (Ids.empty())
    return unavailable("no installed OpenCL driver has an available device "
                       "of OpenCL 1.2 or later");
  return Ids;
}

} // namespace streamexecutor::detail
