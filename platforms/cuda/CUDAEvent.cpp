#include "cuda/CUDAEvent.h"

#include "Support/Errors.h"

namespace streamexecutor::detail {

CUDAEvent::~CUDAEvent() {
  if (Ownership == CUDAOwnership::Owned)
    Context.release("destroy an event", &CUDADriver::EventDestroy, Handle);
}

bool CUDAEvent::isDone() {
  CUresult Result = Context.invoke(&CUDADriver::EventQuery, Handle);
  return Result != CUDA_ERROR_NOT_READY && Result != CUDA_ERROR_NOT_PERMITTED;
}

Error CUDAEvent::wait() {
  CUDACheckMark Before = getChecks();
  SE_TRY(
      Context.call("wait for an event", &CUDADriver::EventSynchronize, Handle));
  return Before.getFailure();
}

CUDACheckMark CUDAEvent::getChecks() {
  if (!hasChecks()) [[likely]]
    return {};
  std::lock_guard Guard(ChecksLock);
  return Checks;
}

void CUDAEvent::setChecks(CUDACheckMark Mark) {
  std::lock_guard Guard(ChecksLock);
  Checks = std::move(Mark);
  HasChecks = !Checks.isEmpty();
}

Expected<double> CUDAEvent::getMillisecondsSince(PlatformEvent &Start) {
  float Milliseconds = 0;
  SE_TRY(Context.call("time two events", &CUDADriver::EventElapsedTime,
                      &Milliseconds, static_cast<CUDAEvent &>(Start).Handle,
                      Handle));
  return double{Milliseconds};
}

} // namespace streamexecutor::detail
