#include "Support/ThreadPool.h"

#include <algorithm>
#include <atomic>
#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "NewProcess.h"

namespace streamexecutor::test {
namespace {

using detail::parallelFor;

void expectEachIndexOnce(std::size_t Count, std::size_t MaxThreads) {
  std::vector<int> Visits(Count);
  parallelFor(Count, MaxThreads, [&](std::size_t Begin, std::size_t End) {
    for (std::size_t I = Begin; I < End; ++I)
      ++Visits.at(I);
  });
  EXPECT_EQ(Visits, std::vector<int>(Count, 1));
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  for (std::size_t Count : {0, 1, 2, 31, 257, 100003})
    for (std::size_t MaxThreads : {1, 2, 64})
      expectEachIndexOnce(Count, MaxThreads);
}

TEST(ParallelFor, CoversTheLargestCount) {
  std::atomic<std::size_t> Covered = 0;
  parallelFor(SIZE_MAX, 4, [&](std::size_t Begin, std::size_t End) {
    EXPECT_LT(Begin, End);
    Covered += End - Begin;
  });
  EXPECT_EQ(Covered, SIZE_MAX);
}

TEST(ParallelFor, StaysOnTheCallerWhenAllowedOneThread) {
  parallelFor(1000, 1,
              [Caller = std::this_thread::get_id()](std::size_t, std::size_t) {
                EXPECT_EQ(std::this_thread::get_id(), Caller);
              });
}

TEST(ParallelFor, UsesAsManyThreadsAsTheSettingSays) {
  runWithSetting("SE_NUM_THREADS", "3", [] {
    EXPECT_EQ(detail::getParallelism(), 3U);
    std::latch AllInside(3);
    std::mutex Mutex;
    std::set<std::thread::id> Seen;
    parallelFor(1000, 64, [&](std::size_t, std::size_t) {
      std::unique_lock Lock(Mutex);
      bool IsNew = Seen.insert(std::this_thread::get_id()).second;
      Lock.unlock();
      if (IsNew)
        AllInside.arrive_and_wait();
    });
    EXPECT_EQ(Seen.size(), 3U);
  });
}

TEST(ParallelFor, NestsAndServesSeveralCallers) {
  runWithSetting("SE_NUM_THREADS", "4", [] {
    std::vector<std::jthread> Callers(4);
    for (std::jthread &Caller : Callers)
      Caller = std::jthread([] {
        parallelFor(50, 4, [](std::size_t Begin, std::size_t End) {
          for (std::size_t I = Begin; I < End; ++I)
            expectEachIndexOnce(I, 4);
        });
      });
  });
}

/// Ends only when all of its kind have started.
class MeetingTask final : public detail::BlockingTask {
public:
  explicit MeetingTask(std::shared_ptr<std::latch> Meeting)
      : Meeting(std::move(Meeting)) {}
  void run() override { std::exchange(Meeting, nullptr)->arrive_and_wait(); }

private:
  std::shared_ptr<std::latch> Meeting;
};

TEST(BlockingTasks, AllRunAtOnceEvenWithOneThreadConfigured) {
  runWithSetting("SE_NUM_THREADS", "1", [] {
    for (int Round = 0; Round < 3; ++Round) {
      auto Meeting = std::make_shared<std::latch>(21);
      std::vector<MeetingTask> Tasks(20, MeetingTask(Meeting));
      for (MeetingTask &Task : Tasks)
        detail::startBlockingTask(Task);
      expectEachIndexOnce(257, 4);
      Meeting->arrive_and_wait();
    }
  });
}

} // namespace
} // namespace streamexecutor::test
