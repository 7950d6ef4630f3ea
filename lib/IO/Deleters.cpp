#include "IO/Deleters.h"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>

#include "Executor/Process.h"
#include "Support/ThreadPool.h"

namespace streamexecutor::detail {
namespace {

/// Apart from the executor's own releases, which it waits for without limit.
class DeleterQueue final : BlockingTask {
public:
  static DeleterQueue &get() {
    static auto *Instance = new DeleterQueue;
    return *Instance;
  }

  void add(std::function<void()> Deleter) {
    std::lock_guard Lock(Mutex);
    Queue.push_back(std::move(Deleter));
    if (!std::exchange(IsBusy, true))
      startBlockingTask(*this);
  }

  /// Gives up after a while: a deleter that asks for the lock of an interpreter
  /// that has shut down never returns.
  void wait() {
    std::unique_lock Lock(Mutex);
    BecameIdle.wait_for(Lock, std::chrono::seconds(1), [&] { return !IsBusy; });
  }

private:
  void run() override {
    std::unique_lock Lock(Mutex);
    while (!Queue.empty()) {
      std::function<void()> Next = std::move(Queue.front());
      Queue.pop_front();
      Lock.unlock();
      Next();
      Lock.lock();
    }
    IsBusy = false;
    BecameIdle.notify_all();
  }

  std::mutex Mutex;
  std::condition_variable BecameIdle;
  std::deque<std::function<void()>> Queue;
  bool IsBusy = false;
};

} // namespace

void scheduleDeleter(std::function<void()> Deleter) {
  DeleterQueue::get().add(std::move(Deleter));
}

void awaitDeletersAtExit() {
  [[maybe_unused]] static int Once = std::atexit([] {
    if (getPhase() != ProcessPhase::Forked)
      DeleterQueue::get().wait();
  });
}

} // namespace streamexecutor::detail
