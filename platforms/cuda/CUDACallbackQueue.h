/// \file
/// Runs a stream's callbacks once each and in order, whatever the GPU does.

#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "cuda/CUDAContext.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// The driver triggers the callbacks while the context lives. A lost context
/// accepts no more and waits for none, so a pool thread then takes over.
class CUDACallbackQueue
    : public std::enable_shared_from_this<CUDACallbackQueue> {
public:
  explicit CUDACallbackQueue(CUDAContext &Context) : Context(Context) {}

  /// Called by one thread at a time.
  Error add(CUstream Stream, PlatformStream::Callback Function);
  /// For a lost context: waits until all callbacks added so far have run.
  void drain();

private:
  class Trigger;

  /// Runs what is left of the first `Count` callbacks ever added.
  void runFirst(std::uint64_t Count);

  CUDAContext &Context;
  std::mutex Lock;
  std::condition_variable Progress;
  std::deque<PlatformStream::Callback> Waiting;
  std::uint64_t AddedCount = 0;
  std::uint64_t FinishedCount = 0;
  bool IsRunning = false;
};

} // namespace streamexecutor::detail
