/// \file
/// Events, which may be recorded before the driver hears of them.

#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "opencl/OpenCLContext.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// One point in a stream. It has no native event while the stream holds it
/// back. Thread-safe.
class OpenCLRecord {
public:
  explicit OpenCLRecord(OpenCLContext &Context) : Context(Context) {}

  /// Called once. `Event` is null only if `StreamStatus` is a failure.
  void submit(OpenCLOwner<cl_event> Event, Error StreamStatus);
  bool isSubmitted() const;

  /// These two wait for `submit`, and give what it was given.
  cl_event getNative() const;
  Error getStreamStatus() const;

  bool isDone() const;
  Error wait() const;

private:
  void waitUntilSubmitted() const;

  OpenCLContext &Context;
  mutable std::mutex Mutex;
  mutable std::condition_variable Submitted;
  bool IsSubmitted = false;
  OpenCLOwner<cl_event> Native;
  Error Status;
};

/// Stands for its latest record. Thread-safe.
class OpenCLEvent final : public PlatformEvent {
public:
  explicit OpenCLEvent(EventOptions Options) : IsTimed(Options.Timing) {}

  bool isDone() override;
  Error wait() override;
  Expected<double> getMillisecondsSince(PlatformEvent &Start) override;

  bool isTimed() const { return IsTimed; }
  /// Null if there has been none.
  std::shared_ptr<const OpenCLRecord> getRecord() const;
  void setRecord(std::shared_ptr<const OpenCLRecord> Record);

private:
  Expected<cl_ulong> getNanoseconds() const;

  bool IsTimed;
  mutable std::mutex Mutex;
  std::shared_ptr<const OpenCLRecord> Latest;
};

} // namespace streamexecutor::detail
