/// \file
/// Inputs that array libraries are known to get wrong. Operands are in memory:
/// a lazy constant would hide the fault.

#include <bit>
#include <climits>
#include <cmath>

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Traps = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Traps);

TEST_P(Traps, AShapeWhoseProductOverflowsFailsAtOnce) {
  EXPECT_THAT(ones({1L << 32, 1L << 32, 4}), failsWith("ones", "too large"));
}

TEST_P(Traps, EmptyArraysLaunchNothing) {
  Meter Work(device());
  Array Empty = iota({0, 1}) + 1;
  Empty += 1;
  EXPECT_TRUE(holds(Empty, {0, 1}, {}));
  EXPECT_TRUE(holds(sum(Empty, 1), {0}, {}));
  EXPECT_EQ(Work.getLaunches(), 0);
}

TEST_P(Traps, RankZeroReduces) {
  EXPECT_TRUE(holds(sum(stored(full({}, 2.5))), {}, {2.5}));
}

TEST_P(Traps, AnInPlaceOperandMayOverlap) {
  Array X = iota({100, 100});
  X += transpose(X);
  EXPECT_EQ(numberOf(sum(X)), 99990000);
}

TEST_P(Traps, AnArrayMayBeShuffledOntoItself) {
  Array A = iota(MiB);
  A(Slice()) = roll(A, MiB / 2);
  EXPECT_EQ(numberOf(A(0)), MiB / 2);
  EXPECT_EQ(numberOf(A(MiB / 2)), 0);
}

TEST_P(Traps, ABroadcastCannotBeWritten) {
  Array B = broadcastTo(stored(ones(1)), 1000000);
  B += 1;
  EXPECT_THAT(B, failsWith("read-only"));
}

TEST_P(Traps, APendingValueDoesNotSeeALaterWrite) {
  Array S = iota(4);
  Array D = S * 1;
  S += 1;
  EXPECT_TRUE(holds(D, {4}, {0, 1, 2, 3}));
}

TEST_P(Traps, NegativeStepsFuse) {
  Array Reversed = iota({5, 3}, DType::Float64)(Slice(None, None, -1));
  EXPECT_TRUE(holds((2 * Reversed)(1), {3}, {18, 20, 22}));
}

TEST_P(Traps, ExtremesKeepNaN) {
  EXPECT_TRUE(holds(min(asArray({1.0, NaN})), {}, {NaN}));
  EXPECT_TRUE(holds(max(asArray({NaN, 1.0})), {}, {NaN}));
}

TEST_P(Traps, HalvesAccumulateInFloat) {
  Array A =
      asArray({32000, 32000, 32000, 32000, -32000, -32000, -32000, -32000},
              DType::Float16);
  EXPECT_TRUE(holds(sum(A, 0), {}, {0}));
}

TEST_P(Traps, ShortFloatsRoundTheSameWhenTheyShareADivisor) {
  auto Check = [&]<typename T>(T) {
    std::vector<T> Every(65536);
    for (std::size_t I = 0; I < Every.size(); ++I)
      Every[I] = std::bit_cast<T>(static_cast<std::uint16_t>(I));
    Array X = asArray(Every);
    Array Ends = asArray({0.0, -0.0, Infinity, -Infinity, 6.0}, X.getDType());
    Array Y = expandDims(concat({Ends, X(Slice(1, None, 509))}), 1);
    Array Found = stored(X / Y);
    Array Wanted = astype(astype(X, DType::Float32) / Y, X.getDType());
    Array IsSame = ((Found == Wanted) & (signbit(Found) == signbit(Wanted))) |
                   (isnan(Found) & isnan(Wanted));
    EXPECT_EQ(numberOf(countNonzero(~IsSame)), 0) << X.getDType();
  };
  Check(Half());
  Check(BFloat16());
}

TEST_P(Traps, AVarianceThatOverflowsIsInfinite) {
  Array A = stored(where(iota({3, 4}) % 4 == 0, 0, full({}, 3e38F)));
  EXPECT_TRUE(holds(var(A, 1), {3}, {Infinity, Infinity, Infinity}));
  EXPECT_EQ(numberOf(min(var(stored(tile(A, {100, 16})), 1))), Infinity);
}

TEST_P(Traps, SubnormalsAreKept) {
  EXPECT_EQ(numberOf(asArray(0x1p-126F) / 2), 0x1p-127);
}

TEST_P(Traps, IntegerDivisionFloorsAndNeverSignals) {
  Array A = asArray({-7, 1, INT_MIN});
  Array B = asArray({3, 0, -1});
  EXPECT_TRUE(holds(floorDivide(A, B), {3}, {-3, 0, INT_MIN}));
  EXPECT_TRUE(holds(A % B, {3}, {2, 0, 0}));
}

TEST_P(Traps, AComparedScalarDoesNotWrap) {
  EXPECT_TRUE(holds(asArray<std::uint8_t>({1}) < 256, {1}, {1}));
}

TEST_P(Traps, KernelKeysTellSharingApart) {
  Array A = asArray(3), B = asArray(5), C = asArray(2);
  auto Compute = [&](bool SubtractsD) {
    Array D = A + B, E = A + C;
    return D * E - (SubtractsD ? D : E);
  };
  EXPECT_EQ(numberOf(Compute(false)), 35);
  EXPECT_EQ(numberOf(Compute(true)), 32);
}

TEST_P(Traps, KernelKeysTellTypesApart) {
  auto Square = [](DType Type) {
    Array A = asArray({100}, Type);
    return astype(A * A, DType::Int32);
  };
  EXPECT_EQ(numberOf(Square(DType::Int8)), 16);
  EXPECT_EQ(numberOf(Square(DType::UInt16)), 10000);
}

TEST_P(Traps, ConstantsKeepAllTheirBits) {
  constexpr float Third = 1.0F / 3;
  EXPECT_TRUE(holds(asArray({1.0F, 7.0F}) * Third, {2}, {Third, 7 * Third}));
}

TEST_P(Traps, AChainMayHaveMoreArraysThanAKernelHasParameters) {
  std::vector<Array> Terms;
  for (int I = 0; I < 2000; ++I)
    Terms.push_back(asArray({I, 1}));
  Meter Work(device());
  Array Total = Terms[0];
  for (int I = 1; I < 2000; ++I)
    Total = Total + Terms[I];
  EXPECT_TRUE(holds(Total, {2}, {1999000, 2000}));
  EXPECT_GT(Work.getLaunches(), 1);
}

TEST_P(Traps, ALongUnreadChainIsDroppedInBoundedMemory) {
  Meter Work(device());
  {
    Array X = iota(256, DType::Float32);
    for (int Step = 0; Step < 300000; ++Step)
      X = 2 * X;
    EXPECT_OK(X);
  }
  EXPECT_LE(Work.getPeakAddedBytes(), 8 * 1024);
  EXPECT_EQ(Work.getAddedBytes(), 0);
}

TEST_P(Traps, AnUploadHasReadItsSourceWhenItReturns) {
  Integers Source = makeNumbers(MiB);
  Array A = asArray(Source);
  std::ranges::fill(Source, 0);
  EXPECT_EQ(integersOf(A), makeNumbers(MiB));
}

TEST_P(Traps, CachedBlocksDoNotCauseOutOfMemory) {
  MemoryLimit Limit(device(), 64 * MiB);
  EXPECT_OK(eval(zeros(32 * MiB, DType::Int8)));
  EXPECT_OK(eval(zeros(48 * MiB, DType::Int8)));
}

} // namespace
} // namespace streamexecutor::test
