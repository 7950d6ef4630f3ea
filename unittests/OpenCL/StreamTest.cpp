#include <numeric>
#include <thread>

#include "OpenCLTest.h"

namespace streamexecutor::test {
namespace {

using testing::Each;
using testing::ElementsAre;

SE_TEST_ON_EVERY_OPENCL_DEVICE(OpenCLStreams);

constexpr const char *Add =
    "__kernel void k(__global int *X, int N) { X[get_global_id(0)] += N; }";

constexpr const char *Spin = R"(
  __kernel void k(__global int *X, int Rounds) {
    uint V = *X;
    for (int I = 0; I < Rounds; ++I)
      V = V * V + 1;
    *X = V;
  })";

TEST_P(OpenCLStreams, AThousandCommandsQueueBehindABlockedCallback) {
  constexpr int Rounds = 250;
  auto K = valueOf(compile<Ints, int>(Add));
  Ints X = upload({0});
  std::vector<int> Values(Rounds + 1, 0);
  auto Registered = valueOf(device().registerHostMemory(Values));
  auto Pinned = valueOf(device().allocateHostMemory<int>(Rounds));
  Stream S = makeStream();
  Gate Held(S);
  Held.waitUntilReached();
  for (int I = 0; I < Rounds; ++I)
    S.thenCopyH2D(Registered.asSlice().slice(I, 1), X)
        .thenLaunch(1, 1, K, X, I + 1)
        .thenCopyD2H(X, Registered.asSlice().slice(I + 1, 1))
        .thenCopyD2H(X, Pinned.asSlice().slice(I, 1));
  EXPECT_THAT(Values, Each(0));
  Held.open();
  ASSERT_OK(S.blockHostUntilDone());
  for (int I = 1; I <= Rounds; ++I) {
    ASSERT_EQ(Values[I], I * (I + 1) / 2);
    ASSERT_EQ(Pinned[I - 1], Values[I]);
  }
}

TEST_P(OpenCLStreams, AWaitForAHeldRecordHoldsOnlyItsOwnStream) {
  auto K = valueOf(compile<Ints, int>(Add));
  Ints X = upload({0});
  Ints Unrelated = upload({0});
  Event Filled = valueOf(device().createEvent());
  Event Added = valueOf(device().createEvent());
  Stream First = makeStream();
  Stream Second = makeStream();
  Stream Third = makeStream();
  Gate Held(First);
  First.thenFill(X, 40).thenRecord(Filled);
  Second.thenWait(Filled).thenLaunch(1, 1, K, X, 2).thenRecord(Added);

  ASSERT_OK(Third.thenRecord(Filled)
                .thenLaunch(1, 1, K, Unrelated, 7)
                .blockHostUntilDone());
  EXPECT_THAT(download(Unrelated), ElementsAre(7));
  EXPECT_FALSE(Added.isDone());
  Held.open();
  ASSERT_OK(Added.blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(42));
}

TEST_P(OpenCLStreams, ACallbackMayWaitForOtherWorkOnTheDevice) {
  auto K = valueOf(compile<Ints, int>(Add));
  std::vector<int> Seen;
  Stream S = makeStream();
  S.thenCallback([&] {
    Ints X = upload({1});
    EXPECT_OK(makeStream().thenLaunch(1, 1, K, X, 2).blockHostUntilDone());
    Seen = download(X);
  });
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(Seen, ElementsAre(3));
}

TEST_P(OpenCLStreams, ThreadsLaunchOneKernelWithTheirOwnArguments) {
  auto K = valueOf(compile<Ints, int>(Add));
  std::vector<std::jthread> Threads;
  for (int Step = 1; Step <= 4; ++Step)
    Threads.emplace_back([&, Step] {
      Ints X = upload({0});
      Stream S = makeStream();
      for (int I = 0; I < 500; ++I)
        S.thenLaunch(1, 1, K, X, Step);
      EXPECT_OK(S.blockHostUntilDone());
      EXPECT_THAT(download(X), ElementsAre(500 * Step));
    });
}

TEST_P(OpenCLStreams, EventsAreTimedInTheOrderOfTheirWork) {
  auto K = valueOf(compile<Ints, int>(Spin));
  Ints X = upload({3});
  Event Start = valueOf(device().createEvent());
  Event Middle = valueOf(device().createEvent());
  Event End = valueOf(device().createEvent());
  Stream S = makeStream();
  S.thenRecord(Start).thenLaunch(1, 1, K, X, 1 << 20).thenRecord(Middle);
  S.thenCallback([] {}).thenLaunch(1, 1, K, X, 1 << 20).thenRecord(End);
  while (!End.isDone())
    std::this_thread::yield();
  // No processor does a million dependent multiplications in 0.1 ms.
  double First = valueOf(Middle.getMillisecondsSince(Start));
  double Second = valueOf(End.getMillisecondsSince(Middle));
  EXPECT_GT(First, 0.1);
  EXPECT_GT(Second, 0.1);
  EXPECT_NEAR(valueOf(Start.getMillisecondsSince(End)), -First - Second, 1e-6);
}

TEST_P(OpenCLStreams, BoxesOfDifferentPitchesCopyWithinOneBuffer) {
  std::vector<int> Values(64);
  std::iota(Values.begin(), Values.end(), 0);
  Ints X = upload(Values);
  ASSERT_OK(device().synchronousCopyD2D(X.asSlice().slice(3, 24),
                                        X.asSlice().slice(39),
                                        CopyRegion{2, 2, 2, {4, 12}, {5, 10}}));
  for (int Z : {0, 1})
    for (int Y : {0, 1})
      for (int I : {0, 1})
        Values[39 + (10 * Z) + (5 * Y) + I] = 3 + (12 * Z) + (4 * Y) + I;
  EXPECT_EQ(download(X), Values);
}

TEST_P(OpenCLStreams, ABoxMayStartLateInARowAndEndWithItsBuffer) {
  Ints X = upload(std::vector<int>(9));
  auto Host = valueOf(device().allocateHostMemory<int>(4));
  std::iota(Host.begin(), Host.end(), 1);
  std::vector<int> Back(4);
  auto Registered = valueOf(device().registerHostMemory(Back));
  ASSERT_OK(makeStream()
                .thenCopyH2D(Host, X.asSlice().slice(3),
                             CopyRegion{2, 2, 1, {}, {4, 0}})
                .thenCopyD2H(X.asSlice().slice(3), Registered,
                             CopyRegion{2, 2, 1, {4, 0}, {}})
                .blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(0, 0, 0, 1, 2, 0, 0, 3, 4));
  EXPECT_THAT(Back, ElementsAre(1, 2, 3, 4));
}

} // namespace
} // namespace streamexecutor::test
