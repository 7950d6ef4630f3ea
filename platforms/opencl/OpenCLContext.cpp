#include "opencl/OpenCLContext.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "Support/Log.h"

namespace streamexecutor::detail {
namespace {

constexpr cl_uint NVIDIAVendorId = 0x10DE;

void CL_CALLBACK logDriverMessage(const char *Message, const void * /*Data*/,
                                  std::size_t /*Bytes*/, void * /*User*/) {
  logMessage(LogLevel::Info, "OpenCL driver: ", Message);
}

DeviceKind getKind(cl_device_type Type) {
  if (Type & CL_DEVICE_TYPE_GPU)
    return DeviceKind::GPU;
  return Type & CL_DEVICE_TYPE_CPU ? DeviceKind::CPU : DeviceKind::Other;
}

} // namespace

Expected<std::unique_ptr<OpenCLContext>>
OpenCLContext::create(cl_device_id Id) {
  auto *Vendor =
      queryValue<cl_platform_id>(cl().GetDeviceInfo, Id, CL_DEVICE_PLATFORM);
  const cl_context_properties Properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(Vendor), 0};
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_context> Native(
      cl().CreateContext(Properties, 1, &Id, logDriverMessage, nullptr, &Code));
  SE_TRY(checkOpenCL(Code, "clCreateContext"));
  return std::make_unique<OpenCLContext>(Id, std::move(Native));
}

OpenCLContext::OpenCLContext(cl_device_id Id, OpenCLOwner<cl_context> Native)
    : Id(Id), Native(std::move(Native)) {
  describe();
}

bool OpenCLContext::isNVIDIA() const {
  return query<cl_uint>(CL_DEVICE_VENDOR_ID) == NVIDIAVendorId;
}

void OpenCLContext::describe() {
  DeviceDescription &D = Description;
  D.Name = queryText(cl().GetDeviceInfo, Id, CL_DEVICE_NAME);
  D.Vendor = queryText(cl().GetDeviceInfo, Id, CL_DEVICE_VENDOR);
  D.DriverVersion = queryText(cl().GetDeviceInfo, Id, CL_DRIVER_VERSION);
  D.Kind = getKind(query<cl_device_type>(CL_DEVICE_TYPE));
  D.ComputeUnitCount = query<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  // OpenCL 1.2 has only vendors' own queries for this.
  D.WarpSize = std::max({query<cl_uint>(CL_DEVICE_WARP_SIZE_NV),
                         query<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD), 1U});
  D.MaxThreadsPerBlock =
      toInt64(query<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));

  std::vector<std::size_t> Sizes(
      std::max(query<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3U), 1);
  cl().GetDeviceInfo(Id, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                     Sizes.size() * sizeof(std::size_t), Sizes.data(), nullptr);
  D.MaxBlockDimensions = {Sizes[0], Sizes[1], Sizes[2]};
  // OpenCL states no limit, but NVIDIA's hardware has one.
  int MaxHeight = isNVIDIA() ? UINT16_MAX : INT32_MAX;
  D.MaxGridDimensions = {INT32_MAX, MaxHeight, MaxHeight};

  D.TotalMemoryBytes = query<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  D.MaxSharedBytesPerBlock = query<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  D.SliceAlignmentBytes =
      std::max(query<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT, 1U);
  D.HasFloat64 = query<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
}

Expected<OpenCLOwner<cl_command_queue>>
OpenCLContext::createQueue(cl_command_queue_properties Properties) const {
  SE_TRY(getStatus());
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_command_queue> Queue(
      cl().CreateCommandQueue(get(), Id, Properties, &Code));
  SE_TRY(checkOpenCL(Code, "clCreateCommandQueue"));
  return Queue;
}

Error OpenCLContext::markLost(cl_int Code) {
  std::call_once(LossOnce, [&] {
    Loss = internalError(
        "the OpenCL context is lost: ",
        checkOpenCL(Code, concat("work on ", Description.Name)).getMessage(),
        "; only a new process can use the device again");
    IsLost.store(true, std::memory_order_release);
  });
  return Loss;
}

bool OpenCLContext::poll(cl_event Command) {
  if (getStatus())
    return true;
  cl_int State = CL_QUEUED;
  cl_int Code = cl().GetEventInfo(Command, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                  sizeof(State), &State, nullptr);
  if (Code != CL_SUCCESS)
    State = Code;
  if (State < CL_COMPLETE)
    consumeError(markLost(State));
  return State <= CL_COMPLETE;
}

Error OpenCLContext::wait(cl_event Command) {
  SE_TRY(getStatus());
  cl_int Code = cl().WaitForEvents(1, &Command);
  // The command's own status names the cause better than `Code` does.
  poll(Command);
  return Code == CL_SUCCESS ? getStatus() : markLost(Code);
}

} // namespace streamexecutor::detail
