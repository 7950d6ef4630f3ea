/// \file
/// Loops without an eval, which must stay bounded in memory and kernels.

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

constexpr std::int64_t Side = 64;
constexpr std::int64_t GridBytes = Side * Side * 4;
constexpr int MostKernels = 8;

Array averageNeighbours(const Array &U) {
  Slice Before(0, -2), Middle(1, -1), After(2, None);
  return (U(Before, Middle) + U(After, Middle) + U(Middle, Before) +
          U(Middle, After)) *
         0.25;
}

/// A grid of zeros with a border of ones, which diffuses to all ones.
Array makeColdGrid() {
  std::vector<float> Cells(Side * Side, 1);
  for (std::int64_t Row = 1; Row < Side - 1; ++Row)
    std::fill_n(Cells.begin() + Row * Side + 1, Side - 2, 0);
  return asArray(Cells, {Side, Side});
}

class Loops : public ArrayTest {
protected:
  static void expectBounded(const Meter &Work, std::int64_t MostGrids = 6) {
    EXPECT_LE(Work.getCompilations(), MostKernels);
    EXPECT_LE(Work.getPeakAddedBytes(), MostGrids * GridBytes);
  }
};
SE_TEST_ON_EVERY_DEVICE(Loops);

TEST_P(Loops, AStencilThatMakesANewGridEachStep) {
  Meter Work(device());
  Array U = makeColdGrid();
  for (int Step = 0; Step < 10000; ++Step) {
    Array Next = copy(U);
    Next(Slice(1, -1), Slice(1, -1)) = averageNeighbours(U);
    U = Next;
  }
  EXPECT_TRUE(isNear(U, Reals(Side * Side, 1), 1e-3));
  expectBounded(Work);
}

TEST_P(Loops, AStencilInPlace) {
  Meter Work(device());
  Array U = makeColdGrid();
  for (int Step = 0; Step < 10000; ++Step)
    U(Slice(1, -1), Slice(1, -1)) = averageNeighbours(U);
  EXPECT_TRUE(isNear(U, Reals(Side * Side, 1), 1e-3));
  expectBounded(Work);
}

TEST_P(Loops, AStepThatReadsSeveralViewsAndIsNeverRead) {
  Meter Work(device());
  Array U = iota({Side, Side}, DType::Float32);
  for (int Step = 0; Step < 10000; ++Step)
    U = (U + flip(U, 0) + flip(U, 1) + flip(U)) * 0.25;
  EXPECT_TRUE(isNear(U, Reals(Side * Side, (Side * Side - 1) / 2.0), 0));
  expectBounded(Work);
}

TEST_P(Loops, AStateWhoseSumIsReadEachStep) {
  Meter Work(device());
  Array X = stored(zeros({Side, Side}));
  for (int Step = 1; Step <= 1000; ++Step) {
    X = X + 1;
    ASSERT_EQ(numberOf(sum(X)), Step * Side * Side);
  }
  expectBounded(Work);
  EXPECT_LE(Work.getLaunches(), 3000);
}

TEST_P(Loops, AnAccumulatorOfUploadedBatches) {
  constexpr int Steps = 200;
  std::vector<float> Batch(MiB, 1);
  Meter Work(device());
  Array Total = zeros(MiB);
  for (int Step = 0; Step < Steps; ++Step)
    Total = Total + asArray(Batch);
  EXPECT_EQ(numberOf(Total(-1)), Steps);
  EXPECT_LE(Work.getCompilations(), MostKernels);
  EXPECT_LE(Work.getPeakAddedBytes(), Steps / 2 * 4 * MiB);
}

TEST_P(Loops, AListOfUnreadEnergies) {
  constexpr int Steps = 1000;
  constexpr std::int64_t Count = MiB / 4;
  Meter Work(device());
  Array U = stored(ones(Count));
  std::vector<Array> Energies;
  for (int Step = 0; Step < Steps; ++Step) {
    U = 3 - U;
    Energies.push_back(sum(U * U));
  }
  for (int Step = 0; Step < Steps; ++Step)
    ASSERT_EQ(numberOf(Energies[Step]), Count * (Step % 2 ? 1 : 4));
  EXPECT_LE(Work.getCompilations(), MostKernels);
  EXPECT_LE(Work.getPeakAddedBytes(), Steps / 4 * MiB);
  EXPECT_LE(Work.getLaunches(), 4 * Steps);
}

TEST_P(Loops, AChangingScalarReadEveryFewSteps) {
  Meter Work(device());
  Array B = stored(zeros({Side, Side}));
  float Expected = 0;
  for (int Step = 0; Step < 1000; ++Step) {
    B = B + 0.02 * Step;
    Expected += static_cast<float>(0.02 * Step);
    if (Step % 7 == 0 || Step % 5 == 0) {
      ASSERT_EQ(numberOf(B(1, 1)), Expected);
    }
  }
  expectBounded(Work);
}

TEST_P(Loops, KMeansWritesItsCentresWhileTheDifferenceIsInScope) {
  constexpr std::int64_t Count = 4096, Clusters = 32, Features = 8;
  Array Points = stored(astype(
      iota({Count, 1}) % Clusters * 10 + iota(Features), DType::Float32));
  Array Centres = stored(Points(Slice(0, Clusters)) + 3);
  Meter Work(device());
  for (int Step = 0; Step < 20; ++Step) {
    Array Difference = Points(Slice(), NewAxis) - Centres;
    Array Nearest = argmin(sum(Difference * Difference, 2), 1, KeepDims);
    Array Belongs =
        astype(Nearest == arange(Clusters), DType::Float32)(Ellipsis, NewAxis);
    Centres.assign(sum(Belongs * Points(Slice(), NewAxis), 0) /
                   sum(Belongs, 0));
  }
  EXPECT_LE(Work.getCompilations(), MostKernels);
  EXPECT_LT(Work.getPeakAddedBytes(), Count * Clusters * Features * 4 / 2);
  EXPECT_EQ(realsOf(Centres), realsOf(Points(Slice(0, Clusters))));
}

} // namespace
} // namespace streamexecutor::test
