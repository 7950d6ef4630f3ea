#include "DeviceHeaderTest.h"

namespace streamexecutor::test {
namespace {

using Ints = GlobalDeviceMemory<int>;
using Staging = SharedDeviceMemory<int>;
constexpr long long Nobody = -1;

/// Launches count_or_fail on 3 blocks of 96 threads.
struct Counter {
  Counter(const Device &D, Kernel<long long, Ints, Staging> Loaded)
      : Code(std::move(Loaded)),
        Counts(valueOf(D.allocateDeviceMemory<int>(3))) {}

  Stream &launch(Stream &S, long long Culprit) const {
    return S.thenLaunch(96, 3, Code, Culprit, Counts,
                        Staging::makeFromElementCount(96));
  }

  Kernel<long long, Ints, Staging> Code;
  Ints Counts;
};

class Checks : public DeviceHeaderTest {
protected:
  Counter makeCounter() {
    return {getDevice(), load<long long, Ints, Staging>("count_or_fail")};
  }
  Stream makeStream() { return valueOf(getDevice().createStream()); }
  Event makeEvent() { return valueOf(getDevice().createEvent()); }
};
SE_TEST_EVERY_BUILD(Checks);

TEST_P(Checks, AFailureSaysWhereAndTheStreamRecovers) {
  Counter Count = makeCounter();
  for (int Round = 0; Round < 3; ++Round) {
    EXPECT_THAT(Count.launch(stream(), 200 + Round).blockHostUntilDone(),
                failsWith("count_or_fail", "the culprit was here",
                          "Kernels.cu:2000", "block (2, 0, 0)",
                          "thread (" + std::to_string(8 + Round) + ", 0, 0)"));
    EXPECT_THAT(stream().takeError(), failsWith("the culprit"));
    std::vector<int> Found(3);
    Count.launch(stream().thenFill(Count.Counts, 0), Nobody)
        .thenCopyD2H(Count.Counts, Found);
    EXPECT_OK(stream().blockHostUntilDone());
    EXPECT_THAT(Found, testing::Each(96));
  }
}

TEST_P(Checks, AnIndexOutOfBoundsTouchesNothing) {
  auto Gather =
      load<View<const int, 1>, View<const long, 1>, View<int, 1>>("gather");
  Array Table = asArray({1, 2, 3, 4, 5, 6});
  // Too large for the table, negative, far away, and too large for the result.
  for (long Bad : {6L, -1L, 1L << 40, 3L}) {
    Array Out = asArray(std::vector<int>(9));
    stream().thenLaunch(32, 1, Gather, Table, asArray({0L, Bad, 2L}),
                        Out(Slice(3, 6)));
    EXPECT_THAT(stream().blockHostUntilDone(),
                failsWith("gather", "out of bounds", "Kernels.cu:1000",
                          "thread (1, 0, 0)"));
    consumeError(stream().takeError());
    EXPECT_THAT(read<int>(Out(Slice(0, 3))), testing::Each(0));
    EXPECT_THAT(read<int>(Out(Slice(6, 9))), testing::Each(0));
  }
}

TEST_P(Checks, TheFirstOfManyFailuresIsKept) {
  Counter Count = makeCounter();
  auto AllFail = load<int>("all_fail");
  Count.launch(stream(), Nobody).thenLaunch(256, 4096, AllFail, 1);
  EXPECT_THAT(Count.launch(stream(), 0).blockHostUntilDone(),
              failsWith("all_fail", "every thread fails"));
  consumeError(stream().takeError());
  Count.launch(stream(), Nobody).thenLaunch(256, 4096, AllFail, 0);
  EXPECT_OK(stream().blockHostUntilDone());
}

TEST_P(Checks, OtherStreamsOfTheSameKernelAreSpared) {
  Counter Count = makeCounter();
  // More than a GPU has slots for. The later ones take those of idle streams.
  std::vector<Stream> Streams;
  for (int Batch = 0; Batch < 20; ++Batch) {
    std::size_t First = Streams.size();
    for (int I = 0; I < 8; ++I)
      Streams.push_back(makeStream());
    for (int Round = 0; Round < 4; ++Round)
      for (std::size_t I = First; I < Streams.size(); ++I)
        Count.launch(Streams[I], I % 3 == 0 && Round == 2 ? I % 96 : Nobody);
    ASSERT_OK(getDevice().blockHostUntilDone());
  }
  for (std::size_t I = 0; I < Streams.size(); ++I) {
    if (I % 3 == 0) {
      EXPECT_THAT(Streams[I].takeError(),
                  failsWith("thread (" + std::to_string(I % 96) + ","));
    }
    EXPECT_OK(Count.launch(Streams[I], Nobody).blockHostUntilDone());
  }
}

TEST_P(Checks, OnlyLaterEventsAndCallbacksCarryAFailure) {
  Counter Count = makeCounter();
  Event Before = makeEvent();
  Event After = makeEvent();
  Stream Early = makeStream();
  Stream Late = makeStream();
  Stream Last = makeStream();
  Error Told[2];
  {
    // Nothing fails until all is queued.
    Gate Held(stream());
    Count.launch(stream(), Nobody).thenRecord(Before);
    stream().thenCallback([&](Error E) { Told[0] = E; });
    Count.launch(stream(), 5).thenRecord(After);
    stream().thenCallback([&](Error E) { Told[1] = E; });
    Early.thenWait(Before);
    Last.thenWait(Late.thenWait(After));
  }
  EXPECT_THAT(stream().blockHostUntilDone(), failsWith("the culprit"));
  consumeError(stream().takeError());
  EXPECT_OK(Told[0]);
  EXPECT_OK(Before.blockHostUntilDone());
  EXPECT_OK(Early.blockHostUntilDone());
  for (const Error &E : {Told[1], After.blockHostUntilDone(),
                         Late.blockHostUntilDone(), Last.blockHostUntilDone()})
    EXPECT_THAT(E, failsWith("the culprit"));

  consumeError(Late.takeError());
  EXPECT_OK(Late.thenRecord(After).blockHostUntilDone());
  EXPECT_OK(After.blockHostUntilDone());
}

TEST_P(Checks, AllOfTheSharedMemoryMayBeAskedFor) {
  Counter Count = makeCounter();
  std::size_t Most = Count.Code.getAttributes().MaxDynamicSharedBytes;
  stream().thenLaunch(96, 3, Count.Code, 7, Count.Counts,
                      Staging::makeFromElementCount(Most / sizeof(int)));
  EXPECT_THAT(stream().blockHostUntilDone(), failsWith("thread (7, 0, 0)"));
}

} // namespace
} // namespace streamexecutor::test
