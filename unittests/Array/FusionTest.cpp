/// \file
/// What is launched, stored and compiled, as the device counts it.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

Array softmax(const Array &X) {
  Array E = exp(X - max(X, 1, KeepDims));
  return E / sum(E, 1, KeepDims);
}

class Fusion : public ArrayTest {
protected:
  /// Evaluates, and checks that only the result and `Scratch` bytes are stored.
  void expectFused(const Array &Result, int MostLaunches = 1,
                   std::int64_t Scratch = 0) {
    Meter Work(device());
    ASSERT_OK(eval(Result));
    EXPECT_GE(Work.getLaunches(), 1);
    EXPECT_LE(Work.getLaunches(), MostLaunches);
    EXPECT_LE(Work.getPeakAddedBytes(),
              Result.getSize() * toSigned(getByteCount(Result.getDType())) +
                  Scratch);
  }

private:
  static std::int64_t toSigned(std::size_t Count) {
    return static_cast<std::int64_t>(Count);
  }
};
SE_TEST_ON_EVERY_DEVICE(Fusion);

/// For arrays and for numbers.
template <typename T>
T priceCall(const T &Spot, const T &Strike, const T &Term) {
  using std::erf, std::exp, std::log, std::sqrt;
  auto Normal = [](const T &X) -> T {
    return 0.5 * (1 + erf(X / std::numbers::sqrt2));
  };
  T Spread = 0.3 * sqrt(Term);
  T D = (log(Spot / Strike) + 0.065 * Term) / Spread;
  return Spot * Normal(D) - Strike * exp(-0.02 * Term) * Normal(D - Spread);
}

TEST_P(Fusion, BlackScholesIsOneLaunch) {
  Array Spot = stored(uploadNumbers(10007) + 100);
  Array Price =
      priceCall(Spot, stored(fullLike(Spot, 90)), stored(fullLike(Spot, 2)));
  expectFused(Price);
  Reals Expected = realsOf(Spot);
  for (double &Value : Expected)
    Value = priceCall(Value, 90.0, 2.0);
  EXPECT_TRUE(isNear(Price, Expected, 1e-4));
}

TEST_P(Fusion, SoftmaxIsOneLaunchThoughItsPartsAreNamed) {
  Array X = uploadNumbers({512, 1024});
  Array E = exp(X - max(X, 1, KeepDims));
  Array P = E / sum(E, 1, KeepDims);
  expectFused(P);
  EXPECT_TRUE(isNear(sum(P, 1), Reals(512, 1)));
  EXPECT_EQ(numberOf(max(E)), 1);
}

TEST_P(Fusion, LayerNormIsOneLaunch) {
  Array X = uploadNumbers({512, 768});
  Array Gain = stored(full(768, 2.0));
  Array Bias = stored(ones(768));
  Array C = X - mean(X, 1, KeepDims);
  Array Y = C / sqrt(mean(C * C, 1, KeepDims) + 1e-5) * Gain + Bias;
  expectFused(Y);
  EXPECT_TRUE(isNear(mean(Y, 1), Reals(512, 1), 1e-4));
  EXPECT_TRUE(isNear(stddev(Y, 1), Reals(512, 2), 1e-4));
}

TEST_P(Fusion, AStencilIsOneLaunch) {
  Array U = iota({130, 130}, DType::Float32);
  Slice Before(0, -2), Middle(1, -1), After(2, None);
  Array Next = (U(Before, Middle) + U(After, Middle) + U(Middle, Before) +
                U(Middle, After)) /
               4;
  expectFused(Next);
  EXPECT_EQ(realsOf(Next), realsOf(U(Middle, Middle)));
}

TEST_P(Fusion, NearestCentreIsOneLaunch) {
  constexpr std::int64_t Count = 4099, Centres = 64, Features = 16;
  Integers P = makeNumbers(Count * Features);
  Integers C = makeNumbers(Centres * Features, 2);
  Array D = asArray(P, {Count, 1, Features}, DType::Float32) -
            asArray(C, {Centres, Features}, DType::Float32);
  Array Nearest = argmin(sum(D * D, 2), 1);
  expectFused(Nearest);

  Integers Expected;
  for (std::int64_t I = 0; I < Count; ++I) {
    Integers Distances(Centres);
    for (std::int64_t K = 0; K < Centres * Features; ++K) {
      std::int64_t Gap = P[I * Features + K % Features] - C[K];
      Distances[K / Features] += Gap * Gap;
    }
    Expected.push_back(std::ranges::min_element(Distances) - Distances.begin());
  }
  EXPECT_EQ(integersOf(Nearest), Expected);
}

TEST_P(Fusion, AFullReductionOfAnExpressionIsAtMostTwoLaunches) {
  Array X = uploadNumbers(MiB);
  Array Y = stored(X + 2);
  Array Distance = sqrt(sum((X - Y) * (X - Y)));
  expectFused(Distance, 2, MiB / 4);
  EXPECT_EQ(numberOf(Distance), 2048);
  expectFused(stddev(X * Y), 2, MiB / 4);
  expectFused(nanmean(X * Y), 2, MiB / 4);
}

TEST_P(Fusion, GeneratorsTakeNoMemory) {
  Array Trace = sum(eye(1000) * linspace(0, 999, 1000) + zeros(1000), 1);
  expectFused(Trace, 1, 0);
  EXPECT_EQ(numberOf(Trace(777)), 777);
}

TEST_P(Fusion, ARepeatedExpressionTakesItsOwnScalarsViewsAndOperands) {
  Array A = stored(iota(8, DType::Float32));
  Array B = stored(iota(8, DType::Float32) * 10);
  for (int Step = 0; Step < 12; ++Step) {
    const Array &Other = Step % 4 == 3 ? A : B;
    int At = Step / 6;
    Array Lazy = full(4, Step) + A(Slice(At, At + 4)) * (Step + 1);
    double Scale = (Step + 1) + (Step % 4 == 3 ? 1 : 10);
    EXPECT_EQ(numberOf(sum(std::move(Lazy) + Other(Slice(At, At + 4)))),
              (4 * Step) + (Scale * (6 + 4 * At)))
        << Step;
  }
}

TEST_P(Fusion, ACustomOperationMayUseAReductionThatItsInputUses) {
  Array X = stored(full(100, 5));
  Array Top = max(X);
  EXPECT_EQ(
      numberOf(reduce(X / Top,
                      [&](Array A, Array B) { return minimum(A + B, Top); })),
      5);
}

TEST_P(Fusion, ANestedOperationCannotUseTheOuterOnesArguments) {
  Array X = ones(100);
  Array Nested = reduce(X, [&](Array A, Array B) {
    return reduce(X, [&](Array C, Array D) { return maximum(C + D, A); }) + B;
  });
  EXPECT_THAT(Nested, failsWith("another reduction"));
}

TEST_P(Fusion, ManyColumnReductionsShareAKernel) {
  Array Total = zeros(128);
  Array Rows =
      stored(broadcastTo(reshape(iota(100, DType::Float32) % 2, {100, 1}),
                         {100, 128}) +
             0);
  for (int Scale = 1; Scale <= 12; ++Scale)
    Total = Total + var(Rows * Scale, 0);
  EXPECT_NEAR(numberOf(Total(127)), 650 / 4.0, 1e-3);
}

TEST_P(Fusion, SmallReductionsOverAxesThatAreApartStillNest) {
  Array X = stored(ones({4, 3, 6, 3}));
  Array Weights = stored(full({4, 6}, 0.5));
  Array Sums = sum(X / reshape(sum(Weights, 1), {4, 1, 1, 1}), {1, 3});
  EXPECT_NEAR(numberOf(Sums(3, 5)), 3, 1e-5);
}

TEST_P(Fusion, WrappedBatchesCountTowardsPendingMemory) {
  constexpr std::int64_t Count = 2 << 20;
  Meter Work(device());
  Array Total = zeros(Count);
  for (int Step = 0; Step < 40; ++Step) {
    auto Batch = valueOf(device().allocateDeviceMemory<float>(Count));
    getCurrentStream().thenFill(Batch, 1);
    Total = Total + wrap(Batch);
  }
  EXPECT_EQ(numberOf(Total(7)), 40);
  EXPECT_LE(Work.getPeakAddedBytes(), 8 * Count * 4);
}

TEST_P(Fusion, SeveralResultsShareOneLaunch) {
  Array Shared = exp(iota(1000, DType::Float32) / 1000);
  Array A = Shared + 1, B = Shared * 2;
  Meter Work(device());
  ASSERT_OK(eval(A, B));
  ASSERT_OK(eval(A, B));
  EXPECT_EQ(Work.getLaunches(), 1);
  EXPECT_EQ(Work.getPeakAddedBytes(), 2 * 4000);
  EXPECT_EQ(numberOf(A(0)), 2);
  EXPECT_EQ(numberOf(B(0)), 2);
}

TEST_P(Fusion, NeverChangesAnElementwiseResult) {
  Array X = stored(uploadNumbers(1003) / 7);
  EXPECT_EQ(realsOf(tanh(X * 0.3 + X) * X),
            realsOf(stored(tanh(stored(stored(X * 0.3) + X))) * X));
}

TEST_P(Fusion, NewScalarsAndSimilarExtentsCompileNothing) {
  auto Run = [](std::int64_t Rows, std::int64_t Columns, double Scale) {
    Array X = uploadNumbers({Rows, Columns});
    return eval(sum(softmax(asinh(X * Scale)), 0));
  };
  Meter First(device());
  ASSERT_OK(Run(1200, 1000, 0.5));
  EXPECT_GT(First.getCompilations(), 0);
  Meter Later(device());
  for (double Scale : {0.0, 1.0, -2.0})
    ASSERT_OK(Run(1200, 1000, Scale));
  ASSERT_OK(Run(1208, 984, 0.5));
  ASSERT_OK(Run(1240, 968, 0.5));
  EXPECT_EQ(Later.getCompilations(), 0);
}

TEST_P(Fusion, ExplainShowsKernelsAndCutsAndRunsNothing) {
  Array X = uploadNumbers({300, 1000});
  Array Whole = softmax(X);
  Array Cut = Whole / sum(Whole, 0);
  Meter Work(device());
  EXPECT_THAT(explain(Whole), testing::HasSubstr("1 kernel"));
  EXPECT_THAT(explain(Whole), testing::HasSubstr("exp"));
  EXPECT_THAT(explain(Cut), testing::HasSubstr("fusion is cut at"));
  EXPECT_THAT(explain(zeros(-1)), testing::HasSubstr("negative"));
  EXPECT_EQ(Work.getLaunches(), 0);
  EXPECT_EQ(Work.getCompilations(), 0);
  EXPECT_EQ(Work.getPeakAddedBytes(), 0);
  expectFused(Whole);
}

} // namespace
} // namespace streamexecutor::test
