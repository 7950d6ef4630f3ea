#include "opencl/OpenCLEvent.h"

namespace streamexecutor::detail {

void OpenCLRecord::submit(OpenCLOwner<cl_event> Event, Error StreamStatus) {
  std::lock_guard Lock(Mutex);
  Native = std::move(Event);
  Status = std::move(StreamStatus);
  IsSubmitted = true;
  Submitted.notify_all();
}

bool OpenCLRecord::isSubmitted() const {
  std::lock_guard Lock(Mutex);
  return IsSubmitted;
}

void OpenCLRecord::waitUntilSubmitted() const {
  std::unique_lock Lock(Mutex);
  Submitted.wait(Lock, [&] { return IsSubmitted; });
}

cl_event OpenCLRecord::getNative() const {
  waitUntilSubmitted();
  return Native.get();
}

Error OpenCLRecord::getStreamStatus() const {
  waitUntilSubmitted();
  return Status;
}

bool OpenCLRecord::isDone() const {
  return isSubmitted() && (!Native || Context.poll(Native.get()));
}

Error OpenCLRecord::wait() const {
  cl_event Event = getNative();
  Error Loss = Event ? Context.wait(Event) : Error::success();
  return Status ? Status : Loss;
}

std::shared_ptr<const OpenCLRecord> OpenCLEvent::getRecord() const {
  std::lock_guard Lock(Mutex);
  return Latest;
}

void OpenCLEvent::setRecord(std::shared_ptr<const OpenCLRecord> Record) {
  std::lock_guard Lock(Mutex);
  Latest.swap(Record);
}

bool OpenCLEvent::isDone() {
  auto Record = getRecord();
  return !Record || Record->isDone();
}

Error OpenCLEvent::wait() {
  auto Record = getRecord();
  return Record ? Record->wait() : Error::success();
}

Expected<cl_ulong> OpenCLEvent::getNanoseconds() const {
  auto Record = getRecord();
  if (!Record)
    return badState("an event that was never recorded has no time");
  SE_TRY(Record->wait());
  cl_ulong Time = 0;
  cl_int Code =
      cl().GetEventProfilingInfo(Record->getNative(), CL_PROFILING_COMMAND_END,
                                 sizeof(Time), &Time, nullptr);
  if (Code == CL_PROFILING_INFO_NOT_AVAILABLE)
    return badState("the event has no time: create the adopted queue that "
                    "records it with CL_QUEUE_PROFILING_ENABLE");
  SE_TRY(checkOpenCL(Code, "clGetEventProfilingInfo"));
  return Time;
}

Expected<double> OpenCLEvent::getMillisecondsSince(PlatformEvent &Start) {
  SE_TRY_ASSIGN(cl_ulong From,
                static_cast<OpenCLEvent &>(Start).getNanoseconds());
  SE_TRY_ASSIGN(cl_ulong To, getNanoseconds());
  return static_cast<double>(static_cast<cl_long>(To - From)) / 1e6;
}

} // namespace streamexecutor::detail
