#include <array>
#include <chrono>
#include <cstdint>
#include <latch>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "HostHelpers.h"
#include "NewProcess.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

TEST(HostFunctions, RunAGridInParallel) {
  runWithSetting("SE_NUM_THREADS", "4", [] {
    EXPECT_EQ(host().getDescription().ComputeUnitCount, 4);
    std::latch Meeting(4);
    auto Meet = makeKernel([&](const void *const *, const HostBlock &) {
      Meeting.arrive_and_wait();
    });
    EXPECT_OK(makeStream().thenLaunch(1, 4, Meet).blockHostUntilDone());
  });
}

TEST(HostFunctions, WithoutABlockParameterTakeOnlyDimensionsOfOne) {
  int Calls = 0;
  auto Count = makeKernel([&](const void **) { ++Calls; });
  Stream S = makeStream();
  EXPECT_THAT(S.thenLaunch(2, 1, Count).takeError(), failsWith("function"));
  EXPECT_THAT(S.thenLaunch(1, {1, 2}, Count).takeError(),
              failsWith("function"));
  EXPECT_OK(S.thenLaunch(1, 1, Count).blockHostUntilDone());
  EXPECT_EQ(Calls, 1);
}

TEST(HostFunctions, GetLargeAndOverAlignedArgumentsIntact) {
  struct alignas(128) Wide {
    std::array<int, 3000> Values;
  };
  using Shared = SharedDeviceMemory<Wide>;
  using Global = GlobalDeviceMemory<Wide>;
  int Last = 0;
  auto Check = makeKernel<Kernel<char, Wide, Shared, Shared, Global>>(
      [&](const void *const *Arguments) {
        auto PointerAt = [&](int I) {
          return *static_cast<const Wide *const *>(Arguments[I]);
        };
        const auto *Value = static_cast<const Wide *>(Arguments[1]);
        for (const Wide *Each :
             {Value, PointerAt(2), PointerAt(3), PointerAt(4)})
          EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Each) % alignof(Wide), 0U);
        EXPECT_NE(PointerAt(2), PointerAt(3));
        Last += Value->Values.back();
      });
  Wide Value = {};
  Value.Values.back() = 7;
  Shared One = Shared::makeFromElementCount(1);
  Global Memory = valueOf(host().allocateDeviceMemory<Wide>(1));
  Stream S = makeStream();
  for (int I = 0; I < 20; ++I)
    S.thenLaunch(1, 1, Check, 'a', Value, One, One, Memory);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Last, 140);
}

TEST(HostFunctions, HaveTheirNamesDemangled) {
  auto Mangled = makeKernel([](const void **) {}, "_Z5saxpyfPfS_");
  EXPECT_EQ(Mangled.getName(), "_Z5saxpyfPfS_");
  EXPECT_EQ(Mangled.getDemangledName(), "saxpy(float, float*, float*)");
  EXPECT_EQ(makeKernel([](const void **) {}, "f").getDemangledName(), "f");
}

TEST(HostFunctions, AreReleasedOnceDroppedAndDone) {
  auto Witness = std::make_shared<int>();
  {
    Stream S = makeStream();
    S.thenLaunch(
        1, 1,
        makeKernel([Witness, Owned = std::make_shared<GlobalDeviceMemory<int>>(
                                 makeCell(1))](const void **) { ++*Witness; }));
  }
  EXPECT_EQ(*Witness, 1);
  ASSERT_OK(host().trimMemory());
  EXPECT_EQ(Witness.use_count(), 1);
}

TEST(HostFunctions, CannotWaitForTheirOwnStream) {
  std::vector<Error> Results;
  Stream S = makeStream();
  auto Wait = makeKernel([&](const void **) {
    Results.push_back(S.blockHostUntilDone());
    Results.push_back(host().blockHostUntilDone());
  });
  EXPECT_OK(S.thenLaunch(1, 1, Wait).blockHostUntilDone());
  EXPECT_THAT(Results,
              ElementsAre(failsWith("own stream"), failsWith("own stream")));
}

TEST(HostFunctions, AndCallbacksMayEndTheProcess) {
  auto Quit = [] { dieIfError(make_error("giving up")); };
  auto Run = [&](bool InCallback) {
    alarm(60);
    Stream Waiter = makeStream();
    Stream S = makeStream();
    Gate Shut(S);
    if (InCallback)
      S.thenCallback(Quit);
    else
      S.thenLaunch(1, 1, makeKernel([&](const void **) { Quit(); }));
    Waiter.thenWait(S);
    Shut.open();
    // Once the exit has begun, waits return; this thread must not.
    consumeError(Waiter.blockHostUntilDone());
    pause();
  };
  EXPECT_EXIT(Run(false), testing::ExitedWithCode(EXIT_FAILURE), "giving up");
  EXPECT_EXIT(Run(true), testing::ExitedWithCode(EXIT_FAILURE), "giving up");
}

TEST(HostExceptions, AreNotHiddenByAnArgumentError) {
  auto Cell = makeCell(0);
  auto Throw = makeKernel([](const void **) { throw 42; });
  Stream S = makeStream();
  Gate Shut(S);
  S.thenLaunch(1, 1, Throw).thenCopyD2D(Cell, Cell, 77);
  Shut.open();
  EXPECT_THAT(S.blockHostUntilDone(), failsWith("77"));
  EXPECT_THAT(S.takeError(), failsWith("77"));
  EXPECT_THAT(S.takeError(), failsWith("exception"));
  EXPECT_OK(S.thenFill(Cell, 1).blockHostUntilDone());
  EXPECT_EQ(read(Cell), 1);
}

TEST(HostExceptions, FailTheStreamAndSkipWhatWasQueued) {
  auto Plain = makeKernel(
      [](const void **) { throw std::runtime_error("thrown"); }, "culprit");
  auto Grid = makeKernel(
      [](const void *const *, const HostBlock &Block) {
        if (Block.X % 50 == 7)
          throw std::runtime_error("thrown");
      },
      "culprit");
  auto Cell = makeCell(0);
  Stream S = makeStream();
  for (int Blocks : {1, 257}) {
    Error Seen;
    Gate Shut(S);
    S.thenFill(Cell, 1).thenLaunch(1, Blocks, Blocks == 1 ? Plain : Grid);
    S.thenFill(Cell, 2).thenCallback([&](const Error &E) { Seen = E; });
    Shut.open();
    EXPECT_THAT(S.blockHostUntilDone(), failsWith("culprit", "thrown"));
    EXPECT_THAT(Seen, failsWith("thrown"));
    EXPECT_THAT(S.takeError(), failsWith("thrown"));
    EXPECT_EQ(read(Cell), 1);
    EXPECT_OK(S.thenFill(Cell, 3).blockHostUntilDone());
    EXPECT_EQ(read(Cell), 3);
  }
}

TEST(HostExceptions, FromACallbackReachStreamsThatWait) {
  auto Cell = makeCell(0);
  Event E = valueOf(host().createEvent());
  Stream S = makeStream();
  Stream Waiter = makeStream();
  Gate Shut(S);
  S.thenCallback([] { throw 42; }).thenRecord(E);
  Waiter.thenWait(E).thenFill(Cell, 1);
  Shut.open();
  EXPECT_THAT(E.blockHostUntilDone(), failsWith("callback", "exception"));
  EXPECT_THAT(Waiter.blockHostUntilDone(), failsWith("exception"));
  EXPECT_THAT(S.takeError(), failsWith("exception"));
  EXPECT_EQ(read(Cell), 0);
}

TEST(HostExceptions, DoNotReachTheNextOwnerOfABlock) {
  auto Throw = makeKernel<Kernel<GlobalDeviceMemory<int>>>(
      [](const void **) { throw 42; });
  ASSERT_OK(host().trimMemory());
  Stream Broken = makeStream();
  Stream S = makeStream();
  Gate Shut(Broken);
  Broken.thenLaunch(1, 1, Throw, makeCell(0));
  auto Next = valueOf(host().allocateDeviceMemory<int>(1));
  S.thenFill(Next, 5);
  Shut.open();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(read(Next), 5);
  EXPECT_THAT(Broken.blockHostUntilDone(), failsWith("exception"));
}

TEST(HostExceptions, FailADownloadThatTheySkip) {
  auto Cell = makeCell(1);
  std::vector<int> Out = {9};
  Stream S = makeStream();
  S.thenCallback([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throw 42;
  });
  EXPECT_THAT(S.thenCopyD2H(Cell, Out), failsWith("exception"));
  EXPECT_THAT(Out, ElementsAre(9));
}

} // namespace
} // namespace streamexecutor::test
