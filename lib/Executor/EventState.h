/// \file
/// A platform's event, and what the executor knows of its latest record.

#pragma once

#include <memory>
#include <mutex>

#include "Executor/UseTracker.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

class EventState {
public:
  struct Record {
    bool Exists = false;
    /// Has no stream if the record was made through a native handle.
    StreamUse Work;
    /// The error that the stream had when the record was enqueued.
    Error Failure;
  };

  static std::shared_ptr<EventState>
  create(DeviceState &Owner, std::unique_ptr<PlatformEvent> Native,
         EventOptions Options);

  Record getRecord() const {
    std::lock_guard Lock(Mutex);
    return Latest;
  }
  void setRecord(Record Next) {
    std::lock_guard Lock(Mutex);
    Latest = std::move(Next);
  }
  /// Waits for the latest record, and gives its error.
  Error wait();

  DeviceState &Owner;
  const std::unique_ptr<PlatformEvent> Native;
  const bool HasTiming;

private:
  EventState(DeviceState &Owner, std::unique_ptr<PlatformEvent> Native,
             bool HasTiming)
      : Owner(Owner), Native(std::move(Native)), HasTiming(HasTiming) {}

  mutable std::mutex Mutex;
  Record Latest;
};

Error makeEmptyEventError();

} // namespace streamexecutor::detail
