/// \file
/// Faults that only the device can find.

#include "../Array/ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Faults = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Faults);
using FaultRules = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(FaultRules);

Error read(const Array &A) { return A.toVector<double>().takeError(); }

/// Its last index is 7, into 5 elements.
Array takeBadly(std::int64_t Count = 3) {
  Integers Indices(Count, 1);
  Indices.back() = 7;
  return take(iota(5), asArray(Indices));
}

FailureMatcher namesTheIndex() {
  return failsWith(absl::StatusCode::kOutOfRange, "take", "index 7",
                   "5 elements");
}

TEST_P(Faults, FailEveryReadOfTheResultAndItsDependants) {
  Array Bad = takeBadly(100003);
  Array Early = sum(Bad + 1);
  EXPECT_THAT(read(Early), namesTheIndex());
  EXPECT_THAT(read(Bad), namesTheIndex());
  EXPECT_THAT(Bad.takeError(), namesTheIndex());
  EXPECT_THAT(read(Bad), namesTheIndex());
  EXPECT_THAT(Early.getStatus(), namesTheIndex());
  EXPECT_THAT(read(Bad * 2), namesTheIndex());
  EXPECT_OK(synchronize());
}

TEST_P(Faults, IdleThreadsFindNone) {
  Array Table = iota(100);
  EXPECT_EQ(
      integersOf(take(Table, cumsum(stored(ones(100, DType::Int32))) - 1)),
      integersOf(Table));
  Array X = uploadNumbers({100, 101});
  EXPECT_EQ(realsOf(takeAlongAxis(X, argmax(X, 0, KeepDims), 0)),
            realsOf(max(X, 0)));
  Array Weights = stored(ones({100, 101}));
  EXPECT_TRUE(isNear(average(X, 0, Weights), realsOf(mean(X, 0))));
}

TEST_P(FaultRules, SpareWhatTheSameKernelAlsoStores) {
  Array Indices = asArray({1, 9, 2});
  Array Bad = iota(5)(Indices);
  Array Good = Indices + 1;
  Meter Work(device());
  ASSERT_OK(eval(Bad, Good));
  EXPECT_EQ(Work.getLaunches(), 1);
  EXPECT_TRUE(holds(Good, {3}, {2, 10, 3}));
  EXPECT_THAT(read(Bad), failsWith("index 9", "axis 0", "extent 5"));
}

TEST_P(FaultRules, AreFoundInElementsThatNothingUses) {
  EXPECT_THAT(read(takeBadly()(0) + 1), namesTheIndex());
  EXPECT_THAT(read(where(zeros(3), takeBadly(), 0)), namesTheIndex());
  EXPECT_THAT(read(cumsum(takeBadly(300007))(0) + 1), namesTheIndex());
  Array Bad = takeBadly(300007);
  EXPECT_THAT(read(Bad(Bad > 99)), namesTheIndex());
}

TEST_P(FaultRules, PassThroughEveryKindOfOperation) {
  EXPECT_THAT(read(sort(takeBadly())), namesTheIndex());
  EXPECT_THAT(read(argsort(takeBadly())), namesTheIndex());
  EXPECT_THAT(read(take(takeBadly(), iota(1))), namesTheIndex());
  EXPECT_THAT(read(take(iota(9), takeBadly())), namesTheIndex());
  EXPECT_THAT(read(searchsorted(iota(9), takeBadly())), namesTheIndex());
  EXPECT_THAT(read(searchsorted(iota(0), takeBadly())), namesTheIndex());
}

TEST_P(FaultRules, StopEveryWayOut) {
  std::vector<std::int64_t> Out(3);
  EXPECT_THAT(takeBadly().copyTo(Out), namesTheIndex());
  EXPECT_THAT((std::ostringstream() << takeBadly()).str(),
              testing::HasSubstr("index 7"));
  Stream Side = makeStream();
  auto Registered = valueOf(device().registerHostMemory<std::int64_t>(Out));
  EXPECT_THAT(Side.thenCopyD2H(takeBadly(), Registered).takeError(),
              namesTheIndex());
  EXPECT_THAT(read(takeBadly().to(getDevice("host"))), namesTheIndex());
}

TEST_P(FaultRules, TheEndsOfEveryIndexTypeAreOutOfRange) {
  Array A = iota(5);
  EXPECT_THAT(read(A(asArray({-6}))), failsWith("index -6"));
  EXPECT_THAT(read(A(asArray({5}))), failsWith("index 5"));
  EXPECT_THAT(read(A(asArray({INT64_MIN}))), failsWith("-9223372036854775808"));
  EXPECT_THAT(read(A(asArray({1L << 32}))), failsWith("4294967296"));
  EXPECT_THAT(read(A(asArray({UINT64_MAX}))),
              failsWith("18446744073709551615"));
}

TEST_P(FaultRules, AWriteWithABadIndexChangesNothing) {
  for (int Count : {3, 100003}) {
    Integers Positions(Count, 1);
    Positions.back() = 4;
    Array Indices = asArray(Positions);
    Array A = iota(4, DType::Float32);
    Array Before = A + 0;
    auto ExpectRefused = [&] {
      Array After = A + 1;
      EXPECT_THAT(read(A), failsWith("index 4"));
      EXPECT_THAT(A.takeError(), failsWith("index 4"));
      EXPECT_TRUE(holds(A, {4}, {0, 1, 2, 3}));
      EXPECT_THAT(read(After), failsWith("index 4"));
    };
    A(Indices) = 9;
    ExpectRefused();
    A(Indices) += 1;
    ExpectRefused();
    A(Indices) = Indices;
    ExpectRefused();
    ASSERT_OK(scatterAdd(A, Indices, 1));
    ExpectRefused();
    EXPECT_TRUE(holds(Before, {4}, {0, 1, 2, 3}));
  }
}

TEST_P(FaultRules, ARefusalOutlastsLaterWritesUntilItIsTaken) {
  Array A = iota(2);
  A(asArray({2})) = 9;
  A.assign(5);
  EXPECT_THAT(A.takeError(), failsWith("index 2"));
  EXPECT_OK(A.takeError());
  EXPECT_TRUE(holds(A, {2}, {5, 5}));
}

TEST_P(FaultRules, WrongDataFailsItsDestinationUntilAllIsOverwritten) {
  Array A = iota(6);
  A(Slice(0, 3)) = takeBadly();
  EXPECT_THAT(read(A), namesTheIndex());
  EXPECT_THAT(A.takeError(), namesTheIndex());
  EXPECT_THAT(read(A), namesTheIndex());
  A(A > 99) = 1;
  A(iota(2)) += 1;
  EXPECT_THAT(read(A), namesTheIndex());
  A(Slice()) = 1;
  EXPECT_EQ(numberOf(sum(A)), 6);
}

TEST_P(Faults, CheckingDoesNotBlock) {
  Array Table = iota(5);
  Array Indices = asArray({1, 2});
  ASSERT_OK(eval(Table(Indices)));
  Gate Held(stream());
  for (int Step = 0; Step < 200; ++Step)
    ASSERT_OK(eval(Table(Indices)));
}

TEST_P(FaultRules, ALoopKeepsFewChecksAndLosesNone) {
  Array Table = iota(5);
  auto Run = [&](int BadStep) {
    Array Total = zeros(2, DType::Int64);
    for (int Step = 0; Step < 6000; ++Step)
      Total += Table(arange(2) + (Step == BadStep ? 4 : 0));
    return Total;
  };
  Meter Work(device());
  EXPECT_TRUE(holds(Run(-1), {2}, {0, 6000}));
  // Keeping them all would take 96,000 bytes.
  EXPECT_LT(Work.getPeakAddedBytes(), 40000);
  EXPECT_THAT(read(Run(5)), failsWith("index 5"));
  EXPECT_EQ(Work.getAddedBytes(), 0);
}

} // namespace
} // namespace streamexecutor::test
