#include "cuda/CUDAContext.h"

#include <array>

#include "Support/Errors.h"
#include "Support/Log.h"

namespace streamexecutor::detail {
namespace {

// Codes that older headers lack.
constexpr int ErrorContained = 226;
constexpr int ErrorTensorMemoryLeak = 721;
constexpr int ErrorClientTerminated = 810;

bool isFatal(CUresult Result) {
  switch (static_cast<int>(Result)) {
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case ErrorClientTerminated:
  case ErrorContained:
  case ErrorTensorMemoryLeak:
    return true;
  default:
    return false;
  }
}

absl::StatusCode toStatusCode(CUresult Result) {
  switch (Result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return absl::StatusCode::kResourceExhausted;
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_INVALID_VALUE:
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    return absl::StatusCode::kInvalidArgument;
  case CUDA_ERROR_NOT_FOUND:
    return absl::StatusCode::kNotFound;
  case CUDA_ERROR_NOT_SUPPORTED:
    return absl::StatusCode::kUnimplemented;
  default:
    return absl::StatusCode::kInternal;
  }
}

} // namespace

void CUDAContext::restore(CUcontext Previous) const {
  // On a thread with no context the CUDA runtime would choose device 0's, so
  // leaving that one current changes nothing for it, and saves the next switch.
  if (!Previous && Ordinal == 0)
    return;
  CUcontext Popped = nullptr;
  Driver.CtxPopCurrent(&Popped);
}

void CUDAContext::latchIfFatal(CUresult Result) {
  CUresult None = CUDA_SUCCESS;
  if (isFatal(Result))
    Fault.compare_exchange_strong(None, Result);
}

Error CUDAContext::makeLostError() const {
  CUresult Cause = Fault.load();
  if (Cause == CUDA_ERROR_DEINITIALIZED)
    return unavailable("the CUDA driver has shut down: the process is ending");
  return internalError("the CUDA context is lost on device ", Ordinal, ": ",
                       Driver.formatResult(Cause),
                       "; only a new process can use the device again");
}

Error CUDAContext::check(std::string_view Action, CUresult Result) const {
  if (Result == CUDA_SUCCESS)
    return Error::success();
  if (isLost())
    return makeLostError();
  if (CUDACallbackScope::isActive())
    return badState("cannot ", Action,
                    " inside a stream callback, where CUDA allows no calls; "
                    "hand the work to another thread");
  return {toStatusCode(Result),
          concat("CUDA device ", Ordinal, " could not ", Action, ": ",
                 Driver.formatResult(Result))};
}

void CUDAContext::logFailedRelease(const char *Action, CUresult Result) const {
  if (!isLost())
    logMessage(LogLevel::Warning, check(Action, Result).getMessage());
}

Expected<CUDAAllocationInfo> CUDAContext::findAllocation(CUdeviceptr Address) {
  CUDAAllocationInfo Info;
  std::array Attributes = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void *, Attributes.size()> Values = {
      &Info.MemoryType, &Info.IsManaged, &Info.DeviceOrdinal, &Info.Start,
      &Info.ByteCount};
  SE_TRY(call("look up a pointer", &CUDADriver::PointerGetAttributes,
              unsigned{Attributes.size()}, Attributes.data(), Values.data(),
              Address));
  return Info;
}

} // namespace streamexecutor::detail
