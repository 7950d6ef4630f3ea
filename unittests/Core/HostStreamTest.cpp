#include <atomic>
#include <chrono>
#include <latch>
#include <optional>
#include <thread>
#include <vector>

#include "HostHelpers.h"
#include "NewProcess.h"
#include "streamexecutor/platforms/host/HostInterop.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

TEST(HostStreams, AreIndependentEvenWithOneThreadConfigured) {
  runWithSetting("SE_NUM_THREADS", "1", [] {
    constexpr int Count = 6;
    std::latch Meeting(Count + 1);
    auto Meet = makeKernel([&](const void **) { Meeting.arrive_and_wait(); });
    std::vector<Stream> Streams;
    for (int I = 0; I < Count; ++I)
      Streams.emplace_back(makeStream()).thenLaunch(1, 1, Meet);
    Meeting.arrive_and_wait();
  });
}

TEST(HostStreams, AHeldOneDelaysNothingUnrelated) {
  auto Busy = makeCell(0);
  Stream Held = makeStream();
  Stream Waiting = makeStream();
  Gate Shut(Held);
  Waiting.thenWait(Held.thenFill(Busy, 1));
  auto Free = makeCell(2);
  EXPECT_OK(makeStream().thenFill(Free, 3).blockHostUntilDone());
  EXPECT_EQ(read(Free), 3);
}

TEST(HostStreams, EnqueueingWaitsWhenTheQueueIsFull) {
  constexpr int Total = 10000;
  auto Cell = makeCell(0);
  for (bool Uploads : {false, true}) {
    std::atomic<int> Enqueued = 0;
    Stream S = makeStream();
    Gate Shut(S);
    std::jthread Producer([&] {
      for (int I = 1; I <= Total; Enqueued = I++)
        Uploads ? S.thenCopyH2D(&I, Cell, 1) : S.thenFill(Cell, I);
    });
    // Until the producer stalls or ends.
    for (int Last = 0; Enqueued < 1000 || Last != Enqueued;) {
      Last = Enqueued;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    EXPECT_LT(Enqueued, Total);
    EXPECT_OK(S) << "asking does not wait for a full queue";
    Shut.open();
    Producer.join();
    EXPECT_EQ(read(Cell), Total);
  }
}

TEST(HostStreams, MemoryWhoseAddressWasTakenWaitsForUnnamedUses) {
  auto Cell = makeCell(1);
  int *Address = valueOf(host::getPointer(Cell));
  EXPECT_EQ(*Address, 1);
  Stream S = makeStream();
  S.thenCallback([Address] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *Address = 2;
  });
  EXPECT_EQ(read(Cell), 2);
}

TEST(HostStreams, DroppedMemoryDoesNotWaitForLaterWork) {
  Stream S = makeStream();
  ASSERT_OK(host::getPointer(makeCell(1)));
  Gate Shut(S);
  EXPECT_OK(host().trimMemory());
}

TEST(HostCallbacks, MayEnqueueAndUseOtherStreams) {
  auto Cell = makeCell(0);
  auto Other = makeCell(0);
  std::latch Enqueued(1);
  Stream S = makeStream();
  S.thenCallback([&] {
    EXPECT_OK(makeStream().thenFill(Other, 4).blockHostUntilDone());
    S.thenFill(Cell, read(Other) + 1);
    Enqueued.count_down();
  });
  Enqueued.wait();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(read(Cell), 5);
}

TEST(HostCallbacks, MayEnqueueMoreThanTheQueueHolds) {
  int Calls = 0;
  auto Count = makeKernel([&](const void **) { ++Calls; });
  std::latch Enqueued(1);
  Stream S = makeStream();
  S.thenCallback([&] {
    for (int I = 0; I < 10000; ++I)
      S.thenLaunch(1, 1, Count);
    Enqueued.count_down();
  });
  Enqueued.wait();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Calls, 10000);
}

TEST(HostCallbacks, FailToWaitForWhatIsQueuedBehindThem) {
  auto Cell = makeCell(0);
  Event Later = valueOf(host().createEvent());
  std::vector<Error> Results;
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCallback([&] {
    int Value = 0;
    Results.push_back(host().synchronousCopyD2H(Cell, &Value, 1));
    Results.push_back(Later.blockHostUntilDone());
  });
  S.thenFill(Cell, 1).thenRecord(Later);
  Shut.open();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_THAT(Results,
              ElementsAre(failsWith("callback"), failsWith("callback")));
}

TEST(HostCallbacks, MayDropTheirOwnStream) {
  auto Cell = makeCell(0);
  std::optional<Stream> S = makeStream();
  Gate Shut(*S);
  S->thenCallback([&] { S.reset(); }).thenFill(Cell, 1);
  Shut.open();
  EXPECT_EQ(read(Cell), 1);
  EXPECT_FALSE(S.has_value());
}

TEST(HostCallbacks, FailToWaitForADeviceThatWaitsForThem) {
  Error Outcome;
  Stream Waiter = makeStream();
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCallback([&] { Outcome = host().blockHostUntilDone(); });
  Waiter.thenWait(S);
  Shut.open();
  EXPECT_OK(Waiter.blockHostUntilDone());
  EXPECT_THAT(Outcome, failsWith("callback"));
}

} // namespace
} // namespace streamexecutor::test
