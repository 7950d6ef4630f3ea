/// \file
/// Arrays whose positions do not fit into 32 bits. These need a large GPU.

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

class LargeArrays : public LargeGPUTest<40> {
protected:
  /// Each byte is its position modulo 251.
  static Array makeBytes(std::int64_t Count) {
    return stored(astype(arange(Count) % 251, DType::UInt8));
  }
};
SE_TEST_ON_EVERY_DEVICE(LargeArrays);

TEST_P(LargeArrays, ArgmaxGivesAPositionBeyond32Bits) {
  EXPECT_EQ(numberOf(argmax(stored(arange(Two32, DType::UInt32)))), Two32 - 1);
}

TEST_P(LargeArrays, ACopyJustBelowAPowerOfTwoEnds) {
  for (std::int64_t Count : {Two32 / 2 - 127, Two32 - 127}) {
    Array Source = makeBytes(Count);
    Array Copy = stored(copy(Source));
    EXPECT_EQ(numberOf(countNonzero(Copy == Source)), Count);
    EXPECT_EQ(numberOf(Copy(-1)), (Count - 1) % 251);
  }
}

TEST_P(LargeArrays, OneLargeOperandWidensTheIndex) {
  constexpr std::int64_t Count = Two32 + 1000;
  Array Bytes = makeBytes(Count);
  EXPECT_TRUE(
      holds(Bytes(Slice(7, None, Two32)) + 0, {2}, {7, (Two32 + 7) % 251}));
  Array Spread = stored(broadcastTo(asArray<std::uint8_t>(7), Count) + 0);
  EXPECT_EQ(numberOf(Spread(-1)), 7);
  EXPECT_EQ(numberOf(sum(Spread)), 7 * Count);
  EXPECT_EQ(numberOf(stored(flip(Bytes) + 0)(0)), (Count - 1) % 251);
  Bytes(Slice(1, None)) += 1;
  EXPECT_EQ(numberOf(Bytes(-1)), (Count - 1) % 251 + 1);
}

TEST_P(LargeArrays, AMatrixReducesAndTransposes) {
  constexpr std::int64_t Rows = 65539, Columns = 65541;
  Array A = stored(zeros({Rows, Columns}, DType::Int8));
  A(-1, -2) = 5;
  EXPECT_EQ(numberOf(sum(A, 0)(-2)), 5);
  EXPECT_EQ(numberOf(argmax(A, 1)(-1)), Columns - 2);
  EXPECT_EQ(numberOf(argmax(stored(copy(transpose(A))))),
            (Columns - 1) * Rows - 1);
}

TEST_P(LargeArrays, TheIndicesAloneWidenATake) {
  Array Indices = stored(zeros(Two32 / 2 + 1, DType::Int64));
  EXPECT_EQ(numberOf(take(asArray<std::int8_t>({7}), Indices)(-1)), 7);
  EXPECT_EQ(numberOf(min(stored(take(asArray<std::int8_t>({7}), Indices)))), 7);
}

TEST_P(LargeArrays, TheTableAloneWidensATakeAndAScatter) {
  Array Bytes = makeBytes(Two32 + 1000);
  Array Indices = asArray<std::int64_t>({Two32 + 7, -1});
  EXPECT_TRUE(
      holds(Bytes(Indices), {2}, {(Two32 + 7) % 251, (Two32 + 999) % 251}));
  Bytes(Indices) = asArray({252, 253});
  EXPECT_TRUE(holds(flatnonzero(Bytes > 251), {2}, {Two32 + 7, Two32 + 999}));
}

TEST_P(LargeArrays, AScanRunsPast32Bits) {
  constexpr std::int64_t Count = Two32 + 1001;
  Array Counted =
      stored(cumsum(stored(ones(Count, DType::UInt8)), 0, DType::UInt8));
  EXPECT_EQ(numberOf(countNonzero(Counted == (arange(Count) + 1) % 256)),
            Count);
}

} // namespace
} // namespace streamexecutor::test
