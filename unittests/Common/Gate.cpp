#include <chrono>
#include <condition_variable>
#include <mutex>

#include "TestSupport.h"

namespace streamexecutor::test {

struct Gate::SharedState {
  void set(bool &Flag) {
    std::scoped_lock Lock(Mutex);
    Flag = true;
    Changed.notify_all();
  }
  /// Gives up in the end, which turns a deadlock into a failure.
  bool waitFor(const bool &Flag) {
    std::unique_lock Lock(Mutex);
    return Changed.wait_for(Lock, std::chrono::seconds(20),
                            [&] { return Flag; });
  }

  std::mutex Mutex;
  std::condition_variable Changed;
  bool IsReached = false;
  bool IsOpen = false;
};

Gate::Gate(Stream &Held) : State(std::make_shared<SharedState>()) {
  Held.thenCallback([Shared = State] {
    Shared->set(Shared->IsReached);
    EXPECT_TRUE(Shared->waitFor(Shared->IsOpen)) << "nobody opened the gate";
  });
}

void Gate::waitUntilReached() const {
  EXPECT_TRUE(State->waitFor(State->IsReached)) << "the gate was not reached";
}

void Gate::open() { State->set(State->IsOpen); }

bool Gate::isOpen() const {
  std::scoped_lock Lock(State->Mutex);
  return State->IsOpen;
}

} // namespace streamexecutor::test
