/// \file
/// A GPU may run two streams through one hardware queue, so no test here needs
/// a stream to advance while another is held.

#include <algorithm>
#include <optional>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

using GatedOrdering = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(GatedOrdering);

TEST_P(GatedOrdering, EnqueueingDoesNotWaitForTheWork) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory X = allocate(1);
  WordMemory Y = allocate(1);
  auto In = pin({5});
  auto Out = pin({0});
  Event Done = makeEvent();
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCopyH2D(In, X).thenCopyD2D(X, Y).thenFill(X, 2);
  thenAxpy(S, Axpy, 10, X, Y).thenCopyD2H(Y, Out).thenRecord(Done);
  Shut.waitUntilReached();
  EXPECT_OK(S);
  EXPECT_FALSE(Done.isDone());
  EXPECT_EQ(Out[0], 0U);
  Shut.open();
  ASSERT_OK(Done.blockHostUntilDone());
  EXPECT_EQ(Out[0], 25U);
}

TEST_P(GatedOrdering, AThousandCommandsQueueWithTheirArgumentsCopied) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory One = upload({1});
  WordMemory Sum = upload({0});
  Stream S = makeStream();
  Gate Shut(S);
  Shut.waitUntilReached();
  for (Word Step = 1; Step <= 1000; ++Step)
    S.thenLaunch(64, 1, Axpy, Step, One, Sum, 1);
  Shut.open();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(download(Sum), ElementsAre(500500));
}

TEST_P(GatedOrdering, AWaitHoldsStreamsOfEveryDevice) {
  for (const Device &Each : getAllDevices())
    for (bool ByEvent : {true, false}) {
      Words Shared = {0};
      auto Written = valueOf(device().registerHostMemory(Shared));
      auto Read = valueOf(Each.registerHostMemory(Shared));
      WordMemory Source = upload({8});
      WordMemory Result = uploadTo(Each, {1});
      Event E = makeEvent();
      Stream Producer = makeStream();
      Stream Consumer = valueOf(Each.createStream());
      Gate Shut(Producer);
      Producer.thenCopyD2H(Source, Written).thenRecord(E);
      std::jthread Opener = openSoon(Shut);
      (ByEvent ? Consumer.thenWait(E) : Consumer.thenWait(Producer))
          .thenCopyH2D(Read, Result);
      ASSERT_OK(Consumer.blockHostUntilDone());
      EXPECT_THAT(downloadFrom(Each, Result), ElementsAre(8));
    }
}

TEST_P(GatedOrdering, AWaitBindsToTheRecordBeforeItAndOutlivesTheEvent) {
  Stream Producer = makeStream();
  Stream Consumer = makeStream();
  Stream Idle = makeStream();
  Event E = makeEvent();
  Gate Shut(Producer);
  Producer.thenRecord(E);
  Consumer.thenWait(E).thenCallback([&Shut] { EXPECT_TRUE(Shut.isOpen()); });
  Idle.thenRecord(E);
  E = Event();
  std::jthread Opener = openSoon(Shut);
  EXPECT_OK(Consumer.blockHostUntilDone());
}

TEST_P(GatedOrdering, AnEventStandsForItsLatestRecord) {
  Event E = makeEvent();
  Stream S = makeStream();
  ASSERT_OK(S.thenRecord(E).blockHostUntilDone());
  EXPECT_TRUE(E.isDone());
  Gate Shut(S);
  S.thenRecord(E);
  EXPECT_FALSE(E.isDone());
  std::jthread Opener = openSoon(Shut);
  EXPECT_OK(E.blockHostUntilDone());
  EXPECT_TRUE(Shut.isOpen());
}

TEST_P(GatedOrdering, ASynchronousCopyWaitsForWriters) {
  WordMemory Memory = upload({1});
  Stream S = makeStream();
  Gate Shut(S);
  S.thenFill(Memory, 2);
  std::jthread Opener = openSoon(Shut);
  EXPECT_THAT(download(Memory), ElementsAre(2));
}

TEST_P(GatedOrdering, ASynchronousCopyWaitsForReadersOnEveryStream) {
  WordMemory Memory = upload({1});
  WordMemory Early = upload({0});
  WordMemory Late = upload({0});
  Stream Slow = makeStream();
  Stream Fast = makeStream();
  Gate Shut(Slow);
  Slow.thenCopyD2D(Memory, Late);
  Fast.thenCopyD2D(Memory, Early);
  std::jthread Opener = openSoon(Shut);
  ASSERT_OK(device().synchronousCopyH2D(Words{2}, Memory));
  EXPECT_THAT(download(Early), ElementsAre(1));
  EXPECT_THAT(download(Late), ElementsAre(1));
}

TEST_P(GatedOrdering, ASynchronousCopyWaitsForWorkOnItsHostSide) {
  WordMemory Source = upload({3});
  WordMemory Result = upload({0});
  auto Host = pin({0});
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCopyD2H(Source, Host);
  std::jthread Opener = openSoon(Shut);
  ASSERT_OK(device().synchronousCopyH2D(Host, Result));
  EXPECT_THAT(download(Result), ElementsAre(3));
}

TEST_P(GatedOrdering, ACopyBetweenDevicesWaitsForTheOtherSide) {
  WordMemory Here = upload({0});
  Stream S = makeStream();
  Word Value = 0;
  for (const Device &Other : getOtherDevices()) {
    WordMemory There = uploadTo(Other, {0});
    Stream Writer = valueOf(Other.createStream());
    Gate Shut(Writer);
    Writer.thenFill(There, ++Value);
    std::jthread Opener = openSoon(Shut);
    ASSERT_OK(S.thenCopyD2D(There, Here));
    EXPECT_THAT(download(Here), ElementsAre(Value));
  }
  if (Value == 0)
    GTEST_SKIP() << "there is no second device";
}

TEST_P(GatedOrdering, AnUploadHasConsumedOrdinaryMemoryWhenItReturns) {
  for (std::size_t Count : {std::size_t{31}, MiB}) {
    Words Source = makeWords(Count);
    WordMemory Memory = allocate(Count);
    Stream S = makeStream();
    Gate Shut(S);
    std::jthread Opener = openSoon(Shut);
    ASSERT_OK(S.thenCopyH2D(Source, Memory));
    std::ranges::fill(Source, 0);
    EXPECT_EQ(download(Memory), makeWords(Count));
  }
}

TEST_P(GatedOrdering, EndingARegistrationWaitsForItsCopies) {
  Words Host = {0};
  WordMemory Memory = upload({4});
  auto Registered = valueOf(device().registerHostMemory(Host));
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCopyD2H(Memory, Registered);
  std::jthread Opener = openSoon(Shut);
  Registered = {};
  EXPECT_THAT(Host, ElementsAre(4));
}

TEST_P(GatedOrdering, DestroyingOrReplacingAStreamWaitsForItsWork) {
  WordMemory Memory = upload({4});
  for (bool Replace : {false, true}) {
    auto Host = pin({0});
    std::optional<Stream> S = makeStream();
    Stream Replacement = makeStream();
    Gate Shut(*S);
    S->thenCopyD2H(Memory, Host);
    std::jthread Opener = openSoon(Shut);
    if (Replace)
      *S = std::move(Replacement);
    else
      S.reset();
    EXPECT_EQ(Host[0], 4U);
  }
}

TEST_P(GatedOrdering, WaitingForTheDeviceWaitsForEveryStream) {
  WordMemory Memory = upload({4});
  auto Host = pin({0});
  Stream Idle = makeStream();
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCopyD2H(Memory, Host);
  std::jthread Opener = openSoon(Shut);
  ASSERT_OK(device().blockHostUntilDone());
  EXPECT_EQ(Host[0], 4U);
}

TEST_P(GatedOrdering, AnArgumentErrorShowsAtOnceAndSparesQueuedWork) {
  WordMemory Memory = upload({0});
  Stream S = makeStream();
  Gate Shut(S);
  S.thenFill(Memory, 1).thenCopyD2D(Memory, Memory, 2);
  EXPECT_FALSE(S.isOK());
  Shut.open();
  EXPECT_THAT(download(Memory), ElementsAre(1));
}

using GatedLifetime = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(GatedLifetime);

TEST_P(GatedLifetime, MemoryAndKernelsMayBeDroppedWhileQueued) {
  AxpyKernel Axpy = loadAxpy();
  auto Pinned = pin(makeWords(257));
  WordMemory X = allocate(257);
  WordMemory Y = upload(Words(257));
  Stream S = makeStream();
  Gate Shut(S);
  thenAxpy(S.thenCopyH2D(Pinned, X), Axpy, 1, X, Y);
  Axpy = {};
  Pinned = {};
  X = {};
  std::jthread Opener = openSoon(Shut);
  auto Successor = pin(Words(257, 7));
  EXPECT_EQ(download(Y), makeWords(257));
}

TEST_P(GatedLifetime, ABlockIsNotReusedBeforeAnotherStreamHasReadIt) {
  AxpyKernel Axpy = loadAxpy();
  for (bool Synchronous : {false, true}) {
    Stream A = makeStream();
    Stream B = makeStream();
    WordMemory X = allocate(1000);
    WordMemory Y = upload(Words(1000, 1));
    A.thenFill(X, 41);
    Gate Shut(B);
    thenAxpy(B.thenWait(A), Axpy, 1, X, Y);
    X = {};
    std::jthread Opener = openSoon(Shut);
    std::vector<WordMemory> Successors;
    for (int I = 0; I < 4; ++I) {
      const WordMemory &Next = Successors.emplace_back(allocate(1000));
      if (Synchronous)
        ASSERT_OK(device().synchronousCopyH2D(Words(1000), Next));
      else
        ASSERT_OK(A.thenFill(Next, 0));
    }
    EXPECT_EQ(download(Y), Words(1000, 42));
  }
}

TEST_P(GatedLifetime, AQueuedWriteDoesNotReachTheNextOwnerOfItsBlock) {
  Stream A = makeStream();
  Stream B = makeStream();
  WordMemory Old = allocate(1000);
  Gate Shut(A);
  A.thenFill(Old, 1);
  Old = {};
  std::jthread Opener = openSoon(Shut);
  WordMemory New = allocate(1000);
  B.thenFill(New, 2);
  ASSERT_OK(device().blockHostUntilDone());
  EXPECT_EQ(download(New), Words(1000, 2));
}

TEST_P(GatedLifetime, ALoopThatAllocatesLaunchesAndDropsReusesItsBlocks) {
  constexpr std::size_t Count = MiB / 4;
  AxpyKernel Axpy = loadAxpy();
  WordMemory Sum = upload(Words(Count));
  Stream S = makeStream();
  ASSERT_OK(device().trimMemory());
  // Some drivers wait for their streams when they allocate.
  S.thenFill(allocate(Count), 0);
  std::uint64_t Before = device().getStatistics().BytesReserved;
  Gate Shut(S);
  for (Word Step = 1; Step <= 100; ++Step) {
    WordMemory Temporary = allocate(Count);
    thenAxpy(S.thenFill(Temporary, Step), Axpy, 1, Temporary, Sum);
  }
  EXPECT_LE(device().getStatistics().BytesReserved, Before + 16 * MiB);
  Shut.open();
  EXPECT_EQ(download(Sum), Words(Count, 5050));
}

TEST_P(GatedLifetime, TrimmingWaitsForWorkOnDroppedMemory) {
  WordMemory Dropped = upload(makeWords(MiB));
  WordMemory Kept = allocate(MiB);
  Stream S = makeStream();
  Gate Shut(S);
  S.thenCopyD2D(Dropped, Kept);
  Dropped = {};
  std::jthread Opener = openSoon(Shut);
  ASSERT_OK(device().trimMemory());
  EXPECT_EQ(download(Kept), makeWords(MiB));
}

} // namespace
} // namespace streamexecutor::test
