/// \file
/// Points in a stream's work, for ordering and timing.

#pragma once

#include <memory>

#include "streamexecutor/Error.h"
#include "streamexecutor/detail/Buffer.h"

namespace streamexecutor {

struct EventOptions {
  /// Events that are never timed are cheaper to record.
  bool Timing = true;
};

/// Stands for the work that preceded its latest Stream::thenRecord. An event
/// that was never recorded is done. Thread-safe.
class Event {
public:
  /// Holds nothing, like a moved-from object: operations on it fail.
  Event() = default;
  Event(Event &&) noexcept = default;
  Event &operator=(Event &&) noexcept = default;
  ~Event() = default;

  /// Whether blockHostUntilDone would return at once, with or without error.
  bool isDone() const;

  /// Waits, and gives the error that the stream had at that point, if any.
  Error blockHostUntilDone() const;

  /// Waits for both events, and gives the device's time from `Start` to this.
  Expected<double> getMillisecondsSince(const Event &Start) const;

private:
  friend struct detail::Access;
  std::shared_ptr<detail::EventState> State;
};

} // namespace streamexecutor
