/// \file
/// A CUevent.

#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "cuda/CUDAChecks.h"
#include "cuda/CUDAContext.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Whether a wrapper destroys its driver handle.
enum class CUDAOwnership : std::uint8_t { Owned, Borrowed };

class CUDAEvent final : public PlatformEvent {
public:
  CUDAEvent(CUDAContext &Context, CUevent Handle, CUDAOwnership Ownership)
      : Context(Context), Handle(Handle), Ownership(Ownership) {}
  CUDAEvent(const CUDAEvent &) = delete;
  CUDAEvent &operator=(const CUDAEvent &) = delete;
  ~CUDAEvent() override;

  /// False inside a callback, where the driver cannot be asked.
  bool isDone() override;
  Error wait() override;
  Expected<double> getMillisecondsSince(PlatformEvent &Start) override;

  CUDAContext &getContext() const { return Context; }
  CUevent getHandle() const { return Handle; }

  /// The checks before the latest record.
  CUDACheckMark getChecks();
  void setChecks(CUDACheckMark Mark);
  bool hasChecks() const { return HasChecks.load(std::memory_order_acquire); }

private:
  CUDAContext &Context;
  CUevent Handle;
  CUDAOwnership Ownership;
  std::atomic<bool> HasChecks = false;
  std::mutex ChecksLock;
  CUDACheckMark Checks;
};

} // namespace streamexecutor::detail
