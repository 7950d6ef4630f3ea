#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

using Streams = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Streams);

TEST_P(Streams, WorkAtAnyPriority) {
  WordMemory Memory = allocate(1);
  for (int Priority : {-100, 0, 1, 100}) {
    Stream S = valueOf(device().createStream({.Priority = Priority}));
    ASSERT_OK(S.thenFill(Memory, Priority + 100).blockHostUntilDone());
    EXPECT_THAT(download(Memory), ElementsAre(Priority + 100));
  }
}

TEST_P(Streams, KeepTheirWorkWhenMoved) {
  WordMemory Memory = allocate(2);
  Stream First = makeStream();
  First.thenFill(Memory, 1);
  Stream Second = std::move(First);
  ASSERT_OK(Second.thenFill(Memory.asSlice().slice(1), 2).blockHostUntilDone());
  EXPECT_THAT(download(Memory), ElementsAre(1, 2));
}

TEST_P(Streams, MayWaitForThemselves) {
  Stream S = makeStream();
  Event E = makeEvent();
  EXPECT_OK(S.thenWait(S).thenRecord(E).thenWait(E).blockHostUntilDone());
}

TEST_P(Streams, TakeMoreWorkThanAQueueHolds) {
  constexpr Word Steps = 10000;
  AxpyKernel Axpy = loadAxpy();
  WordMemory One = upload({1});
  WordMemory Sum = upload({0});
  Stream S = makeStream();
  for (Word Step = 1; Step <= Steps; ++Step)
    thenAxpy(S, Axpy, Step, One, Sum);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(download(Sum), ElementsAre(Steps * (Steps + 1) / 2));
}

using Events = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Events);

TEST_P(Events, AreDoneBeforeTheirFirstRecord) {
  Event E = makeEvent();
  EXPECT_TRUE(E.isDone());
  EXPECT_OK(E.blockHostUntilDone());
  EXPECT_OK(makeStream().thenWait(E).blockHostUntilDone());
}

TEST_P(Events, BecomeDoneByPollingAlone) {
  Stream S = makeStream();
  Event E = makeEvent();
  WordMemory Memory = allocate(100003);
  auto Out = pin(Words(100003));
  ASSERT_OK(S.thenFill(Memory, 9).thenCopyD2H(Memory, Out).thenRecord(E));
  while (!E.isDone())
    std::this_thread::yield();
  EXPECT_EQ(toWords(Out), Words(100003, 9));
}

TEST_P(Events, MeasureAtLeastTheTimeThatTheStreamSlept) {
  Event Start = makeEvent();
  Event Stop = makeEvent();
  Stream S = makeStream();
  auto Before = std::chrono::steady_clock::now();
  ASSERT_OK(S.thenRecord(Start).blockHostUntilDone());
  S.thenCallback([] {
     std::this_thread::sleep_for(std::chrono::milliseconds(20));
   }).thenRecord(Stop);
  double Measured = valueOf(Stop.getMillisecondsSince(Start));
  std::chrono::duration<double, std::milli> Passed =
      std::chrono::steady_clock::now() - Before;
  EXPECT_GE(Measured, 10);
  EXPECT_LE(Measured, 2 * Passed.count());
}

TEST_P(Events, OutliveTheirStream) {
  Event Start = makeEvent();
  Event Stop = makeEvent();
  ASSERT_OK(makeStream().thenRecord(Start).thenRecord(Stop));
  EXPECT_TRUE(Stop.isDone());
  EXPECT_GE(valueOf(Stop.getMillisecondsSince(Start)), 0);
  EXPECT_OK(makeStream().thenWait(Stop).blockHostUntilDone());
}

TEST_P(Events, CannotBeTimedWithoutTimingOrARecord) {
  Event Timed = makeEvent();
  Event Unrecorded = makeEvent();
  Event Untimed = valueOf(device().createEvent({.Timing = false}));
  ASSERT_OK(makeStream().thenRecord(Timed).thenRecord(Untimed));
  EXPECT_OK(Untimed.blockHostUntilDone());
  EXPECT_THAT(Untimed.getMillisecondsSince(Timed), failsWith("iming"));
  EXPECT_THAT(Timed.getMillisecondsSince(Untimed), failsWith("iming"));
  EXPECT_THAT(Timed.getMillisecondsSince(Unrecorded), failsWith("record"));
  EXPECT_THAT(Unrecorded.getMillisecondsSince(Timed), failsWith("record"));
}

using Callbacks = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Callbacks);

TEST_P(Callbacks, RunOnceEachInOrderOnAnotherThread) {
  std::vector<int> Order;
  Stream S = makeStream();
  for (int I = 0; I < 100; ++I)
    S.thenCallback([&Order, I, Caller = std::this_thread::get_id()] {
      EXPECT_NE(std::this_thread::get_id(), Caller);
      Order.push_back(I);
    });
  ASSERT_OK(S.blockHostUntilDone());
  std::vector<int> Wanted(100);
  std::iota(Wanted.begin(), Wanted.end(), 0);
  EXPECT_EQ(Order, Wanted);
}

TEST_P(Callbacks, SeeEarlierWorkAndAreSeenByLaterWork) {
  WordMemory Memory = allocate(1);
  auto Host = pin({0});
  Stream S = makeStream();
  S.thenFill(Memory, 20)
      .thenCopyD2H(Memory, Host)
      .thenCallback([&Host](const Error &Status) {
        EXPECT_OK(Status);
        Host[0] += 3;
      })
      .thenCopyH2D(Host, Memory);
  EXPECT_THAT(download(Memory), ElementsAre(23));
}

TEST_P(Callbacks, MayOwnAndDropAnyObject) {
  std::uint64_t Before = device().getStatistics().BytesInUse;
  Words Host(257);
  auto Witness = std::make_shared<int>();
  Stream S = makeStream();
  {
    auto Registered = valueOf(device().registerHostMemory(Host));
    AxpyKernel Axpy = loadAxpy();
    WordMemory Memory = upload(Words(257, 1));
    Event E = makeEvent();
    Stream Other = makeStream();
    thenAxpy(Other, Axpy, 1, Memory, Memory);
    S.thenWait(Other).thenCopyD2H(Memory, Registered).thenRecord(E);
    S.thenCallback([Witness, Pinned = pin({1}),
                    Owned = std::tuple(std::move(Registered), std::move(Axpy),
                                       std::move(Memory), std::move(E),
                                       std::move(Other))] {});
  }
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Witness.use_count(), 1);
  EXPECT_EQ(Host, Words(257, 2));
  EXPECT_EQ(device().getStatistics().BytesInUse, Before);
}

TEST_P(Callbacks, CannotWaitForTheirOwnStream) {
  Stream S = makeStream();
  std::vector<Error> Results;
  S.thenCallback([&] {
    Results.push_back(S.blockHostUntilDone());
    Results.push_back(device().blockHostUntilDone());
  });
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_THAT(Results,
              ElementsAre(failsWith("callback"), failsWith("callback")));
}

using Failure = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Failure);

TEST_P(Failure, TheFirstErrorStaysUntilTaken) {
  WordMemory Memory = allocate(1);
  Stream S = makeStream();
  std::string First = breakStream(S).getMessage();
  S.thenCopyD2D(Memory, Memory, 777);
  EXPECT_FALSE(S.isOK());
  EXPECT_EQ(S.blockHostUntilDone().getMessage(), First);
  EXPECT_EQ(S.getStatus().getMessage(), First);
  EXPECT_EQ(S.takeError().getMessage(), First);
  EXPECT_TRUE(S.isOK());
  EXPECT_OK(S.takeError());
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_P(Failure, LaterWorkIsSkippedAndEarlierWorkIsNot) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory Memory = upload({0});
  WordMemory Other = upload({50});
  auto Pinned = pin({60});
  Words Ordinary = {70};
  Stream S = makeStream();
  S.thenFill(Memory, 1);
  consumeError(breakStream(S));
  S.thenFill(Memory, 2).thenCopyD2D(Other, Memory);
  S.thenCopyH2D(Pinned, Memory).thenCopyH2D(Ordinary, Memory);
  S.thenCopyD2H(Other, Pinned).thenCopyD2H(Other, Ordinary);
  thenAxpy(S, Axpy, 1, Other, Memory);
  EXPECT_THAT(S.takeError(), failsWith());
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(download(Memory), ElementsAre(1));
  EXPECT_EQ(Pinned[0], 60U);
  EXPECT_EQ(Ordinary[0], 70U);

  ASSERT_OK(thenAxpy(S, Axpy, 1, Other, Memory));
  EXPECT_THAT(download(Memory), ElementsAre(51));
}

TEST_P(Failure, CallbacksStillRunAndGetTheErrorOfTheirPlace) {
  std::vector<std::string> Seen;
  auto Note = [&Seen](const Error &E) { Seen.push_back(E.getMessage()); };
  Stream S = makeStream();
  S.thenCallback(Note);
  std::string Message = breakStream(S).getMessage();
  S.thenCallback(Note).thenCallback([&Seen] { Seen.emplace_back("plain"); });
  consumeError(S.takeError());
  ASSERT_OK(S.thenCallback(Note).blockHostUntilDone());
  EXPECT_THAT(Seen, ElementsAre("", Message, "plain", ""));
}

TEST_P(Failure, AnEventCarriesItToStreamsOfEveryDevice) {
  Event Good = makeEvent();
  Event Bad = makeEvent();
  Stream S = makeStream();
  S.thenRecord(Good);
  std::string Message = breakStream(S).getMessage();
  S.thenRecord(Bad);
  EXPECT_OK(Good.blockHostUntilDone());
  EXPECT_THAT(Bad.blockHostUntilDone(), failsWith(Message));
  EXPECT_TRUE(Bad.isDone());
  for (const Device &Each : getAllDevices()) {
    WordMemory Memory = uploadTo(Each, {0});
    Stream Waiter = valueOf(Each.createStream());
    Waiter.thenWait(Good).thenFill(Memory, 1).thenWait(Bad).thenFill(Memory, 2);
    EXPECT_THAT(Waiter.blockHostUntilDone(), failsWith(Message));
    EXPECT_THAT(downloadFrom(Each, Memory), ElementsAre(1));
    consumeError(Waiter.takeError());
    EXPECT_THAT(Waiter.thenWait(S).blockHostUntilDone(), failsWith(Message));
  }
  consumeError(S.takeError());
  EXPECT_OK(S.thenRecord(Bad));
  EXPECT_OK(Bad.blockHostUntilDone());
}

TEST_P(Failure, StaysWithItsStream) {
  WordMemory Memory = allocate(1);
  Stream Broken = makeStream();
  Broken.thenFill(Memory, 1);
  consumeError(breakStream(Broken));
  EXPECT_OK(device().blockHostUntilDone());
  EXPECT_OK(makeStream().thenFill(Memory, 2).blockHostUntilDone());
  EXPECT_THAT(download(Memory), ElementsAre(2));
  EXPECT_FALSE(Broken.isOK());
}

TEST_P(Failure, IsLoggedOnlyIfNobodySawIt) {
  WordMemory Memory = allocate(1);
  testing::internal::CaptureStderr();
  makeStream().thenCopyD2D(Memory, Memory, 4321);
  consumeError(makeStream().thenCopyD2D(Memory, Memory, 8765).getStatus());
  std::string Log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(Log, testing::HasSubstr("4321"));
  EXPECT_THAT(Log, testing::Not(testing::HasSubstr("8765")));
}

} // namespace
} // namespace streamexecutor::test
