/// \file
/// Sorts whose positions do not fit into 32 bits. These need a large GPU.

#include "Array/ArrayTest.h"

namespace streamexecutor::test {
namespace {

using LargeSorts = LargeGPUTest<64>;
SE_TEST_ON_EVERY_DEVICE(LargeSorts);

TEST_P(LargeSorts, OneRow) {
  constexpr std::int64_t Values = 65521;
  constexpr std::int64_t Repeats = Two32 / Values + 2;
  Array Sorted = sort(astype(arange(Values * Repeats) % Values, DType::UInt16));
  EXPECT_EQ(numberOf(countNonzero(reshape(Sorted, {Values, Repeats}) ==
                                  reshape(arange(Values), {Values, 1}))),
            Values * Repeats);
}

TEST_P(LargeSorts, ManyRows) {
  constexpr std::int64_t Length = 251;
  constexpr std::int64_t Rows = Two32 / Length + 9;
  Array Shifts = reshape(arange(Rows), {Rows, 1});
  Array Positions =
      argsort(astype((arange(Length) + Shifts) % Length, DType::UInt8));
  EXPECT_EQ(
      numberOf(countNonzero((Positions + Shifts) % Length == arange(Length))),
      Rows * Length);
}

} // namespace
} // namespace streamexecutor::test
