#include "cuda/CUDACallbackQueue.h"

#include "Support/ThreadPool.h"

namespace streamexecutor::detail {

/// Fires once, from the driver or from the pool, and then deletes itself.
class CUDACallbackQueue::Trigger final : public BlockingTask {
public:
  Trigger(std::shared_ptr<CUDACallbackQueue> Queue, std::uint64_t Count)
      : Queue(std::move(Queue)), Count(Count) {}

  void run() override {
    std::unique_ptr<Trigger> Self(this);
    Queue->runFirst(Count);
  }

  static void CUDA_CB onReached(CUstream /*Stream*/, CUresult Status,
                                void *Data) {
    auto *Self = static_cast<Trigger *>(Data);
    Self->Queue->Context.latchIfFatal(Status);
    Self->run();
  }

private:
  std::shared_ptr<CUDACallbackQueue> Queue;
  std::uint64_t Count;
};

Error CUDACallbackQueue::add(CUstream Stream,
                             PlatformStream::Callback Function) {
  std::unique_lock Guard(Lock);
  Waiting.push_back(std::move(Function));
  auto Pending = std::make_unique<Trigger>(shared_from_this(), ++AddedCount);
  Guard.unlock();

  // Not cuLaunchHostFunc, which is skipped after a fault.
  CUresult Result = Context.invoke(&CUDADriver::StreamAddCallback, Stream,
                                   &Trigger::onReached, Pending.get(), 0U);
  Guard.lock();
  if (Result != CUDA_SUCCESS && !Context.isLost()) {
    Function = std::move(Waiting.back());
    Waiting.pop_back();
    --AddedCount;
    return Context.check("enqueue a callback", Result);
  }
  Guard.unlock();
  Trigger *Started = Pending.release();
  if (Result != CUDA_SUCCESS)
    startBlockingTask(*Started);
  return Error::success();
}

void CUDACallbackQueue::drain() {
  std::unique_lock Guard(Lock);
  std::uint64_t Count = AddedCount;
  if (FinishedCount == Count)
    return;
  startBlockingTask(*new Trigger(shared_from_this(), Count));
  Progress.wait(Guard, [&] { return FinishedCount >= Count; });
}

void CUDACallbackQueue::runFirst(std::uint64_t Count) {
  CUDACallbackScope InCallback;
  std::unique_lock Guard(Lock);
  while (true) {
    Progress.wait(Guard, [&] { return !IsRunning || FinishedCount >= Count; });
    if (FinishedCount >= Count)
      return;
    PlatformStream::Callback Function = std::move(Waiting.front());
    Waiting.pop_front();
    IsRunning = true;
    Guard.unlock();
    consumeError(Function(Context.getStatus()));
    Function = nullptr;
    Guard.lock();
    IsRunning = false;
    ++FinishedCount;
    Progress.notify_all();
  }
}

} // namespace streamexecutor::detail
