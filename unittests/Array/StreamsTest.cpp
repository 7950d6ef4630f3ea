/// \file
/// Arrays beside streams, threads, other devices and users' own kernels.

#include <latch>
#include <thread>

#include "ArrayTest.h"
#include "Conformance/TestKernels.h"

namespace streamexecutor::test {
namespace {

using Streams = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Streams);

TEST_P(Streams, ScopesNestAndBelongToOneThread) {
  Stream Inner = makeStream();
  {
    StreamScope Scope(Inner);
    EXPECT_EQ(&getCurrentStream(), &Inner);
    std::thread([&] {
      EXPECT_NE(&getCurrentStream(), &Inner);
      EXPECT_EQ(getCurrentDevice(),
                valueOf(PlatformManager::getDefaultDevice()));
    }).join();
  }
  EXPECT_EQ(&getCurrentStream(), &stream());
  EXPECT_EQ(getCurrentDevice(), device());
}

TEST_P(Streams, ArraysMoveBetweenDevicesOnlyByTo) {
  Array Here = flip(iota(3) + 1);
  for (const Device &Other : getAllDevices()) {
    Array There = Here.to(Other);
    EXPECT_EQ(There.getDevice(), Other);
    Array Doubled = There * 2;
    EXPECT_EQ(Doubled.getDevice(), Other);
    EXPECT_TRUE(holds(Doubled.to(device()), {3}, {6, 4, 2}));
    if (Other == device())
      continue;
    EXPECT_THAT(Here + There, failsWith("add", "Array::to"));
    EXPECT_THAT(There.assign(Here).takeError(), failsWith("Array::to"));
  }
}

TEST_P(Streams, AnArrayOutlivesTheStreamThatMadeIt) {
  Array A;
  {
    Stream Brief = makeStream();
    StreamScope Scope(Brief);
    A = stored(iota(3) + 1);
  }
  std::thread([&] { A = stored(A + 1); }).join();
  EXPECT_TRUE(holds(A, {3}, {2, 3, 4}));
}

TEST_P(Streams, EightThreadsReadOnePendingArray) {
  constexpr int Threads = 8;
  constexpr std::int64_t Count = 10007;
  for (int Round = 0; Round < 20; ++Round) {
    Array Shared = iota(Count) + Round;
    Array Total = sum(Shared);
    std::latch Ready(Threads);
    std::vector<std::jthread> Readers;
    for (int Reader = 0; Reader < Threads; ++Reader)
      Readers.emplace_back([&, Reader, Own = makeStream()]() mutable {
        StreamScope Scope(Own);
        Ready.arrive_and_wait();
        Array Mine = Reader % 2 ? Shared : Shared + Reader;
        EXPECT_TRUE(holds(Mine(-1), {},
                          {Count - 1.0 + Round + (Reader % 2 ? 0 : Reader)}));
        EXPECT_TRUE(holds(Total, {}, {Count * ((Count - 1.0) / 2 + Round)}));
      });
  }
}

/// Each test holds one stream back, so that a missing wait shows for certain.
class GatedStreams : public ArrayTest {
protected:
  void SetUp() override {
    ArrayTest::SetUp();
    if (!hasDevice())
      return;
    // Loading a kernel may wait for the whole device, and so for a gate.
    X = iota(3);
    X += 0;
    ASSERT_OK(eval(X + 1));
    ASSERT_OK(eval(zeros(3, DType::Int64)));
    ASSERT_OK(synchronize());
  }
  void TearDown() override {
    X = {};
    ArrayTest::TearDown();
  }

  /// Gives work that wrongly fails to wait the time to run.
  static void openLate(Gate &Shut) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    Shut.open();
  }

  Array X;
};
SE_TEST_ON_EVERY_DEVICE(GatedStreams);

TEST_P(GatedStreams, WorkRunsOnTheStreamThatIsCurrentAtEvaluation) {
  Stream Other = makeStream();
  Gate Shut(stream());
  Array Pending = X + 1;
  StreamScope Scope(Other);
  EXPECT_TRUE(holds(Pending, {3}, {1, 2, 3}));
  EXPECT_FALSE(Shut.isOpen());
}

TEST_P(GatedStreams, AReadFollowsAnotherStreamsWrite) {
  Stream Reader = makeStream();
  Gate Shut(stream());
  X += 10;
  StreamScope Scope(Reader);
  Array Y = stored(X + 1);
  openLate(Shut);
  EXPECT_TRUE(holds(Y, {3}, {11, 12, 13}));
}

TEST_P(GatedStreams, AWriteFollowsAnotherStreamsRead) {
  Stream Writer = makeStream();
  Gate Shut(stream());
  Array Y = stored(X + 1);
  StreamScope Scope(Writer);
  X += 10;
  openLate(Shut);
  EXPECT_TRUE(holds(Y, {3}, {1, 2, 3}));
  EXPECT_TRUE(holds(X, {3}, {10, 11, 12}));
}

TEST_P(GatedStreams, ABlockIsNotReusedWhileAnotherStreamReadsIt) {
  Stream Slow = makeStream();
  Gate Shut(Slow);
  Array Y;
  {
    StreamScope Scope(Slow);
    Y = stored(X + 1);
  }
  X = {};
  Array Zeros = stored(zeros(3, DType::Int64));
  openLate(Shut);
  EXPECT_TRUE(holds(Y, {3}, {1, 2, 3}));
}

TEST_P(GatedStreams, ACopyToRegisteredMemoryIsOrderedAndDoesNotBlock) {
  auto Host = valueOf(device().allocateHostMemory<std::int64_t>(3));
  Stream Copier = makeStream();
  Gate Shut(stream());
  X += 10;
  EXPECT_OK(Copier.thenCopyD2H(X + 1, Host));
  openLate(Shut);
  ASSERT_OK(Copier.blockHostUntilDone());
  EXPECT_EQ(Integers(Host.begin(), Host.end()), Integers({11, 12, 13}));
}

class OwnKernels : public ArrayTest {
protected:
  /// `Y += 2 * X`, on three elements.
  template <typename From, typename To>
  Stream &thenAxpy(Stream &S, const From &X, const To &Y) const {
    return S.thenLaunch(
        3, 1, valueOf(device().createKernel<AxpyKernel>(getAxpySpec())), 2, X,
        Y, 3);
  }
  static Array words(const Shape &Extents) {
    return iota(Extents, DType::UInt32);
  }
};
SE_TEST_ON_EVERY_DEVICE(OwnKernels);

TEST_P(OwnKernels, GetArraysEvaluatedAndOrderedOnTheirStream) {
  Stream Other = makeStream();
  Array Y = words(3) + 10;
  EXPECT_OK(thenAxpy(Other, words(3) + 1, Y));
  EXPECT_TRUE(holds(Y + 1, {3}, {13, 16, 19}));
}

TEST_P(OwnKernels, WriteOnlyThroughNonConstParameters) {
  Array X = words(3);
  Array Y = words({2, 3});
  Array OfX = X + 1;
  Array OfY = Y(0) + 1;
  EXPECT_OK(thenAxpy(stream(), broadcastTo(X, 3), Y(0)));
  EXPECT_TRUE(holds(Y, {2, 3}, {0, 3, 6, 3, 4, 5}));
  EXPECT_TRUE(holds(OfY, {3}, {1, 2, 3}));
  Meter Work(device());
  EXPECT_TRUE(holds(OfX, {3}, {1, 2, 3}));
  EXPECT_EQ(Work.getLaunches(), 1);
}

TEST_P(OwnKernels, GetAViewFromItsFirstElement) {
  Array Rows = words({2, 1024});
  EXPECT_OK(thenAxpy(stream(), words(3), Rows(1)));
  EXPECT_TRUE(holds(Rows(1, Slice(0, 3)), {3}, {1024, 1027, 1030}));
}

TEST_P(OwnKernels, RefuseArraysThatDoNotFitTheParameter) {
  Array Y = words(3);
  auto Launch = [&](const Array &From, const Array &To) {
    return thenAxpy(stream(), From, To).takeError();
  };
  EXPECT_THAT(Launch(iota(3, DType::Float32), Y),
              failsWith("float32", "uint32"));
  EXPECT_THAT(Launch(flip(words(3)), Y), failsWith("contiguous"));
  EXPECT_THAT(Launch(zeros(-1), Y), failsWith("negative"));
  EXPECT_THAT(Launch(words(3), broadcastTo(Y, 3)), failsWith("read-only"));
  consumeError(Y.takeError());
  for (const Device &Other : getAllDevices())
    if (Other != device()) {
      EXPECT_THAT(Launch(words(3).to(Other), Y), failsWith("Array::to"));
    }
  EXPECT_TRUE(holds(Y, {3}, {0, 1, 2}));
}

TEST_P(OwnKernels, MayChangeWrappedMemoryAfterSynchronize) {
  auto Memory = valueOf(device().allocateDeviceMemory<Word>(3));
  stream().thenFill(Memory, 5);
  Array Wrapped = wrap(Memory);
  Array Before = Wrapped + 1;
  ASSERT_OK(synchronize());
  EXPECT_OK(thenAxpy(stream(), words(3), Memory));
  EXPECT_TRUE(holds(Before, {3}, {6, 6, 6}));
  EXPECT_TRUE(holds(Wrapped, {3}, {5, 7, 9}));
}

} // namespace
} // namespace streamexecutor::test
