/// \file
/// One OpenCL device and the context that serves it alone.

#pragma once

#include <atomic>
#include <mutex>

#include "opencl/OpenCLAPI.h"
#include "streamexecutor/DeviceDescription.h"

namespace streamexecutor::detail {

/// Thread-safe.
class OpenCLContext {
public:
  static Expected<std::unique_ptr<OpenCLContext>> create(cl_device_id Id);
  OpenCLContext(cl_device_id Id, OpenCLOwner<cl_context> Native);

  cl_device_id getDevice() const { return Id; }
  cl_context get() const { return Native.get(); }
  const DeviceDescription &getDescription() const { return Description; }
  bool isNVIDIA() const;

  template <typename T> T query(cl_device_info Key) const {
    return queryValue<T>(cl().GetDeviceInfo, Id, Key);
  }

  Expected<OpenCLOwner<cl_command_queue>>
  createQueue(cl_command_queue_properties Properties) const;

  /// An error once a command has failed while running: OpenCL promises nothing
  /// about a context after that.
  Error getStatus() const {
    return IsLost.load(std::memory_order_acquire) ? Loss : Error::success();
  }
  /// Notes such a failure, and gives getStatus().
  Error markLost(cl_int Code);

  /// Whether `Command` has ended, in success or by losing the context.
  bool poll(cl_event Command);
  /// Waits until that is so, and gives getStatus().
  Error wait(cl_event Command);

private:
  void describe();

  cl_device_id Id;
  OpenCLOwner<cl_context> Native;
  DeviceDescription Description;

  std::once_flag LossOnce;
  std::atomic<bool> IsLost = false;
  Error Loss;
};

} // namespace streamexecutor::detail
