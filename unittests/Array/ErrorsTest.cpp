#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Errors = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Errors);

TEST_P(Errors, ABadOperationFailsAtOnceAndSoDoesAllThatFollows) {
  Array Bad = iota({2, 3}) + iota(4);
  EXPECT_FALSE(Bad.isOK());
  EXPECT_THAT(Bad, failsWith("add", "(2, 3)", "(4,)"));
  EXPECT_THAT(ones(1) << 1, failsWith("float32"));

  std::string Message = Bad.getStatus().getMessage();
  for (const Array &Later : std::vector<Array>{
           Bad, 1 + Bad, Bad(0), reshape(Bad, 1), ravel(Bad), copy(Bad),
           imag(Bad), ascontiguousarray(Bad), sum(Bad, 5), var(Bad), all(Bad),
           nanargmin(Bad), reduce(Bad, add), emptyLike(Bad), Bad.to(device()),
           astype(Bad, DType::Bool), broadcastArrays(iota(1), Bad)[0]}) {
    EXPECT_EQ(Later.getStatus().getMessage(), Message);
    EXPECT_EQ(Later.getRank(), 0);
    EXPECT_EQ(Later.getSize(), 0);
    EXPECT_THAT(eval(Later), failsWith(Message));
    EXPECT_THAT(Later.toVector<int>(), failsWith(Message));
    EXPECT_THAT(Later.item<int>(), failsWith(Message));
  }
  EXPECT_THAT(Bad.takeError(), failsWith(Message));
  EXPECT_THAT(Bad, failsWith(Message));
  EXPECT_OK(synchronize());
}

TEST_P(Errors, EvalReportsAFailedArrayAndEvaluatesTheRest) {
  Array Good = iota(2) + 1;
  Meter Work(device());
  EXPECT_THAT(eval(std::vector{zeros(-1), Good}), failsWith("negative"));
  EXPECT_EQ(Work.getLaunches(), 1);
  EXPECT_TRUE(holds(Good, {2}, {1, 2}));
}

TEST_P(Errors, ADefaultArrayIsAFailedOne) {
  Array Nothing;
  EXPECT_EQ(Nothing.getShape(), Shape());
  EXPECT_EQ(Nothing.getSize(), 0);
  Nothing += 1;
  Nothing(0) = 1;
  for (const Array &A : {Nothing, Nothing + 1, sum(Nothing), flip(Nothing)})
    EXPECT_THAT(A.toVector<float>(), failsWith());
  EXPECT_EQ(Shape(4, 5)[2], 0);
  EXPECT_EQ(Shape(4, 5)[-3], 0);
  EXPECT_EQ(Shape(4, 5)[-1], 5);
}

TEST_P(Errors, ARefusedWriteFailsTheStorageUntilItsErrorIsTaken) {
  using Write = std::function<void(const Array &)>;
  const std::pair<const char *, Write> Refused[] = {
      {"(4,)", [](const Array &A) { A.assign(iota(4)); }},
      {"(2, 3)", [](const Array &A) { A += iota({2, 3}); }},
      {"int8", [](const Array &A) { A += 0.5; }},
      {"300", [](const Array &A) { A(0) = 300; }},
      {"negative", [](const Array &A) { A.assign(zeros(-1)); }},
      {"out of range", [](const Array &A) { A(3) = 1; }},
      {"out of range", [](const Array &A) { A(3)(0) += 1; }},
      {"reshape", [](const Array &A) { reshape(A, 2).assign(1); }},
      {"read-only", [](const Array &A) { broadcastTo(A, 3).assign(1); }},
  };
  for (const auto &[Reason, Attempt] : Refused) {
    SCOPED_TRACE(Reason);
    Array A = iota(3, DType::Int8);
    Array View = A(Slice(1, None));
    Array Earlier = A + 1;
    Attempt(A);
    EXPECT_THAT(A.toVector<int>(), failsWith(Reason));
    EXPECT_THAT(View, failsWith(Reason));
    EXPECT_THAT(A * 2, failsWith(Reason));
    EXPECT_TRUE(holds(Earlier, {3}, {1, 2, 3}));
    EXPECT_THAT(A.takeError(), failsWith(Reason));
    EXPECT_TRUE(holds(A, {3}, {0, 1, 2}));
    EXPECT_OK(View);
  }
}

TEST_P(Errors, AFailedStorageKeepsItsFirstErrorAndItsData) {
  Array A = iota(2) + 1;
  A(2) = 0;
  A(0) = 9;
  A += 9;
  EXPECT_THAT(A.takeError(), failsWith("2 is out of range"));
  EXPECT_TRUE(holds(A, {2}, {1, 2}));
}

TEST_P(Errors, AFailedStreamLeavesOperandsPending) {
  Array X = iota(2);
  Array A = X + 1;
  auto Memory = valueOf(device().allocateDeviceMemory<int>(1));
  stream().thenFill(Memory.asSlice().slice(2), 0);
  EXPECT_THAT(eval(A), failsWith("thenFill"));
  EXPECT_THAT(A.toVector<int>(), failsWith("thenFill"));
  EXPECT_THAT(synchronize(), failsWith("thenFill"));
  EXPECT_OK(A);
  X += 1;
  EXPECT_THAT(stream().takeError(), failsWith("thenFill"));
  EXPECT_THAT(X.takeError(), failsWith("thenFill"));
  EXPECT_TRUE(holds(X, {2}, {0, 1}));
  EXPECT_TRUE(holds(A, {2}, {1, 2}));
}

TEST_P(Errors, WorkThatAFailingStreamSkippedIsNeverReadAsData) {
  Array X = iota(2);
  ASSERT_OK(eval(X + 1));
  Array Skipped = X + 1;
  {
    Gate Shut(stream());
    stream().thenCallback([] { throw std::runtime_error("broken"); });
    ASSERT_OK(eval(Skipped));
  }
  EXPECT_THAT(synchronize(), failsWith("broken"));
  consumeError(stream().takeError());
  Expected<Integers> Read = Skipped.toVector<std::int64_t>();
  if (Read)
    EXPECT_EQ(*Read, Integers({1, 2}));
  else
    EXPECT_THAT(Read, failsWith("broken"));
}

TEST_P(Errors, RunningOutOfMemoryFailsOneCallThatMayBeTriedAgain) {
  constexpr auto OutOfMemory = absl::StatusCode::kResourceExhausted;
  Array Small = iota(2);
  Array Large = broadcastTo(Small, {2 * MiB, 2}) + 1;
  {
    MemoryLimit Limit(device(), 8 * MiB);
    EXPECT_THAT(eval(Large), failsWith(OutOfMemory));
    EXPECT_THAT(Large.toVector<int>(), failsWith(OutOfMemory));
    EXPECT_THAT(asArray(Integers(4 * MiB)), failsWith(OutOfMemory, "asArray"));
    EXPECT_OK(Large);
    EXPECT_OK(synchronize());
    EXPECT_TRUE(holds(Small + 1, {2}, {1, 2}));

    Large(0) = 7;
    EXPECT_THAT(Large.takeError(), failsWith(OutOfMemory));
  }
  EXPECT_TRUE(holds(Large(0), {2}, {1, 2}));
}

TEST_P(Errors, ArraysFarBeyondAnyMemoryAreErrors) {
  Array Vast = zeros({MiB, MiB, MiB}, DType::Int8);
  EXPECT_THAT(eval(Vast), failsWith(absl::StatusCode::kResourceExhausted));
  EXPECT_THAT(Vast.toVector<double>(), failsWith());
  EXPECT_THAT(broadcastTo(iota(1), {MiB, MiB, 1024}).toVector<int>(),
              failsWith());
  EXPECT_THAT(Vast(Ellipsis, NewAxis) + zeros(MiB), failsWith("too large"));
  EXPECT_THAT(astype(Vast, DType::Complex128), failsWith("too large"));
}

} // namespace
} // namespace streamexecutor::test
