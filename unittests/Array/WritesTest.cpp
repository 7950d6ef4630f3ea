#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

static_assert(std::is_assignable_v<Array &, Array>);
static_assert(std::is_assignable_v<Array &, IndexedArray>);
static_assert(std::is_assignable_v<IndexedArray, Array>);
static_assert(std::is_assignable_v<IndexedArray, IndexedArray>);
static_assert(std::is_assignable_v<IndexedArray, int>);

// Whatever could mean either rebinding or writing does not compile.
static_assert(!std::is_assignable_v<IndexedArray &, Array>);
static_assert(!std::is_assignable_v<IndexedArray &, IndexedArray>);
static_assert(!std::is_assignable_v<IndexedArray &, int>);
static_assert(!std::is_assignable_v<Array, Array>);
static_assert(!std::is_assignable_v<Array, int>);
static_assert(!std::is_assignable_v<Array &, int>);
static_assert(!std::is_assignable_v<Array &, double>);
static_assert(!std::is_constructible_v<bool, Array>);

using Handles = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(Handles);

TEST_P(Handles, CopiesShareStorageAndAssignmentRebinds) {
  Array A = iota(2);
  const Array Same = A;
  A += 10;
  EXPECT_TRUE(holds(Same, {2}, {10, 11}));
  A = iota(3);
  A += 1;
  EXPECT_TRUE(holds(Same, {2}, {10, 11}));
  A = A(0);
  EXPECT_TRUE(holds(A, {}, {1}));
}

TEST_P(Handles, EveryFormOfWriteReachesTheStorage) {
  Array A = zeros({4, 2}, DType::Int64);
  A(0) = 7;
  A(1) = iota(2);
  A(2) = A(0);
  auto Named = A(3);
  Named.assign(A(1));
  Named -= 3;
  A(Slice(), 1) *= 2;
  EXPECT_TRUE(holds(A, {4, 2}, {7, 14, 0, 2, 7, 14, -3, -4}));
}

TEST_P(Handles, AWriteBroadcastsAndConverts) {
  Array A = iota({2, 2}, DType::Int32);
  A.assign(asArray({{1.9}, {-2.9}}));
  EXPECT_TRUE(holds(A, {2, 2}, {1, 1, -2, -2}));
  EXPECT_EQ(A.getDType(), DType::Int32);
  A(0) = iota({1, 1, 2});
  A(Slice(0, 0)) = 5;
  EXPECT_TRUE(holds(A, {2, 2}, {0, 1, -2, -2}));
}

TEST_P(Handles, ViewsOfAPendingArrayShareItsFutureStorage) {
  Array Pending = iota(3) * 2;
  Array Reversed = flip(Pending);
  Array Last = Pending(2);
  Reversed(0) = -1;
  EXPECT_TRUE(holds(Last, {}, {-1}));
  EXPECT_TRUE(holds(Pending, {3}, {0, 2, -1}));
}

TEST_P(Handles, EqualExpressionsHaveStorageOfTheirOwn) {
  Array X = iota(2);
  Array A = X + 1, B = X + 1, Cast = astype(X, DType::Int64), Plus = +X;
  Array Copy = copy(X), Unreduced = sum(X, {});
  ASSERT_OK(eval(A, B, Cast, Plus, Copy, Unreduced));
  for (const Array &Each : {A, Cast, Plus, Copy, Unreduced})
    Each += 10;
  EXPECT_TRUE(holds(X, {2}, {0, 1}));
  EXPECT_TRUE(holds(B, {2}, {1, 2}));
  EXPECT_TRUE(holds(Copy, {2}, {10, 11}));
}

TEST_P(Handles, ReadsConvertAndCheckTheirDestination) {
  Array A = asArray({{1.5F, -2.5F}, {0.0F, 4.0F}});
  std::array<int, 4> Integers{};
  ASSERT_OK(transpose(A).copyTo(Integers));
  EXPECT_THAT(Integers, testing::ElementsAre(1, 0, -2, 4));
  EXPECT_THAT(A.copyTo(std::span(Integers).first(3)),
              failsWith("copyTo", "3", "(2, 2)"));
  EXPECT_THAT(A.item<float>(), failsWith("item", "(2, 2)"));
  EXPECT_THAT(valueOf(A.toVector<bool>()), testing::ElementsAre(1, 1, 0, 1));
}

using Writes = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Writes);

TEST_P(Writes, LeavePendingReadersTheOldValues) {
  Array X = iota(100);
  Array Small = sum(X);
  Array Large = X(Slice(), NewAxis) + X;
  Array Indirect = Large(1) * 2;
  X.assign(0);
  EXPECT_EQ(numberOf(Small), 4950);
  EXPECT_EQ(numberOf(Indirect(2)), 6);
  EXPECT_EQ(numberOf(Large(99, 98)), 197);
}

TEST_P(Writes, ToAPendingArrayLeaveItsReadersAndSourcesAlone) {
  Array X = iota(2);
  Array Middle = X + 1;
  Array End = Middle * 2;
  Middle += 10;
  EXPECT_TRUE(holds(End, {2}, {2, 4}));
  EXPECT_TRUE(holds(Middle, {2}, {11, 12}));
  EXPECT_TRUE(holds(X, {2}, {0, 1}));
}

TEST_P(Writes, PreserveWhicheverIsSmaller) {
  Array Large = iota(MiB, DType::Float32);
  Array Small = iota(4, DType::Float32);
  Array Total = max(Large);
  Array Outer = Small(Slice(), NewAxis) * ones(MiB);
  Meter Work(device());
  Large += 1;
  Small += 1;
  EXPECT_LT(Work.getPeakAddedBytes(), MiB);
  EXPECT_EQ(numberOf(Total), MiB - 1);
  EXPECT_EQ(numberOf(max(Outer)), 3);
}

TEST_P(Writes, InPlaceNeedNoTemporary) {
  Array A = iota({2, MiB / 4}, DType::Float32);
  Meter Work(device());
  A += A * 2;
  A(0) = A(1) + 1;
  EXPECT_EQ(Work.getLaunches(), 2);
  EXPECT_EQ(Work.getPeakAddedBytes(), 0);
  EXPECT_EQ(numberOf(A(0, 0)), 3 * MiB / 4 + 1);
}

TEST_P(Writes, ReadAnOverlappingSourceFirst) {
  constexpr std::int64_t Count = 100003;
  Array A = iota(Count);
  A(Slice(1, None)) = A(Slice(None, -1));
  A.assign(flip(A));
  A -= A(0);
  Integers Expected(Count);
  for (std::int64_t I = 0; I < Count; ++I)
    Expected[I] = -std::min(I, Count - 2);
  EXPECT_EQ(integersOf(A), Expected);
}

TEST_P(Writes, MayHoldAReductionOfTheirDestination) {
  Array A = iota({2, 50000});
  A -= min(A, 1, KeepDims);
  A -= max(A);
  EXPECT_EQ(numberOf(A(0, 0)), -49999);
  EXPECT_EQ(numberOf(A(1, -1)), 0);
}

} // namespace
} // namespace streamexecutor::test
