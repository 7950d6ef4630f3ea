#include <algorithm>
#include <cmath>

#include "Sample.h"

namespace streamexecutor::test {
namespace {

using enum QuantileMethod;

using Quantiles = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Quantiles);
using QuantilesSweep = ArrayTest;
SE_TEST_ON_GPUS_AND_HOST(QuantilesSweep);

double findQuantile(Reals Numbers, double Q, QuantileMethod Method) {
  std::sort(Numbers.begin(), Numbers.end());
  double Place = Q * static_cast<double>(Numbers.size() - 1);
  double Low = Numbers[static_cast<std::size_t>(Place)];
  double High = Numbers[static_cast<std::size_t>(std::ceil(Place))];
  switch (Method) {
  case Lower:
    return Low;
  case Higher:
    return High;
  case Nearest:
    return Numbers[std::lrint(Place)];
  case Midpoint:
    return (Low + High) / 2;
  default:
    return std::lerp(Low, High, Place - std::floor(Place));
  }
}

TEST_P(Quantiles, MedianOfOddAndEvenCounts) {
  Array A = asArray({{5.F, 1.F, 9.F}, {2.F, 8.F, 4.F}});
  EXPECT_TRUE(holds(median(A), {}, {4.5}));
  EXPECT_TRUE(holds(median(A, 1, KeepDims), {2, 1}, {5, 4}));
  EXPECT_TRUE(holds(median(A, KeepDims), {1, 1}, {4.5}));
}

TEST_P(QuantilesSweep, EachMethodAgreesWithPlainCode) {
  const Reals Fractions = {0, 0.1, 0.25, 0.5, 0.75, 0.999, 1};
  for (int Count : {1, 3, 32, 10007}) {
    Array A = uploadNumbers(Count);
    for (QuantileMethod Method : {Linear, Lower, Higher, Nearest, Midpoint}) {
      Reals Right;
      for (double Q : Fractions)
        Right.push_back(findQuantile(realsOf(A), Q, Method));
      EXPECT_TRUE(isNear(quantile(A, asArray(Fractions), Method), Right));
    }
    EXPECT_TRUE(
        isNear(percentile(A, 10), {findQuantile(realsOf(A), 0.1, Linear)}));
  }
}

TEST_P(QuantilesSweep, TenthsInFloat32FallOnElements) {
  Array Q = asArray({0.1F, 0.7F});
  for (QuantileMethod Method : {Lower, Higher})
    EXPECT_TRUE(
        holds(quantile(iota(11, DType::Float32), Q, Method), {2}, {1, 7}));
}

TEST_P(QuantilesSweep, TheAxesOfQComeFirst) {
  Array A = flip(iota({2, 3, 2}, DType::Float32));
  Array Q = asArray({{0.F}, {50.F}});
  EXPECT_TRUE(
      holds(percentile(A, Q, {0, -1}), {2, 1, 3}, {4, 2, 0, 7.5, 5.5, 3.5}));
  EXPECT_EQ(percentile(A, Q, 1, KeepDims).getShape(), Shape(2, 1, 2, 1, 2));
  EXPECT_TRUE(holds(quantile(A, zeros(0), 0), {0, 3, 2}, {}));
}

TEST_P(QuantilesSweep, NaNSpreadsUnlessItIsPassedOver) {
  Array A =
      asArray({{1., NaN, 4.}, {NaN, NaN, NaN}, {3., 1., 2.}}, DType::Float32);
  EXPECT_TRUE(holds(median(A, 1), {3}, {NaN, NaN, 2}));
  EXPECT_TRUE(holds(nanmedian(A, 1), {3}, {2.5, NaN, 2}));
  EXPECT_TRUE(holds(nanquantile(A, 0.25, 1), {3}, {1.75, NaN, 1.5}));
  EXPECT_TRUE(holds(nanpercentile(A, 100, 1), {3}, {4, NaN, 3}));
}

TEST_P(QuantilesSweep, EmptySlicesAndInfinities) {
  EXPECT_TRUE(holds(median(zeros({2, 0}), 1), {2}, {NaN, NaN}));
  EXPECT_TRUE(holds(median(zeros({0, 2}), 1), {0}, {}));
  Array A = asArray({1., 2., Infinity}, DType::Float32);
  EXPECT_TRUE(holds(quantile(A, asArray({.5F, 1.F})), {2}, {2, Infinity}));
}

TEST_P(QuantilesSweep, ResultTypes) {
  Array Bytes = asArray({-128, 127}, DType::Int8);
  EXPECT_EQ(median(Bytes).getDType(), DType::Float64);
  EXPECT_EQ(numberOf(quantile(Bytes, 0.5)), -0.5);
  EXPECT_EQ(quantile(Bytes, 0.5, Lower).getDType(), DType::Int8);
  Array Halves = asArray({60000, 60064}, DType::Float16);
  EXPECT_EQ(median(Halves).getDType(), DType::Float16);
  EXPECT_EQ(numberOf(median(Halves)), 60032);
  EXPECT_EQ(quantile(ones(3), 0.5).getDType(), DType::Float32);
  EXPECT_EQ(quantile(ones(3), asArray({0.5})).getDType(), DType::Float64);
}

TEST_P(QuantilesSweep, DoNotWaitForTheDevice) {
  Array A = iota(5, DType::Float32);
  Array Q = asArray({0.5F});
  // Loading a kernel may wait, so the first run goes unhindered.
  EXPECT_OK(eval(nanquantile(A, Q)));
  Gate Shut(stream());
  Array Result = stored(nanquantile(A, Q));
  Shut.open();
  EXPECT_TRUE(holds(Result, {1}, {2}));
}

TEST_P(QuantilesSweep, RefuseBadArguments) {
  Array A = ones({2, 3});
  EXPECT_THAT(quantile(A, 1.5), failsWith("quantile", "Q is 1.5", "0 to 1"));
  EXPECT_THAT(percentile(A, NaN), failsWith("percentile", "0 to 100"));
  EXPECT_THAT(quantile(A, asArray({0.5F, -1.F})).toVector<float>(),
              failsWith("quantile", "element 1 of Q"));
  EXPECT_THAT(median(A, 2), failsWith("median of shape (2, 3)", "axis 2"));
  EXPECT_THAT(median(ones(2, DType::Complex64)), failsWith("complex64"));
  EXPECT_THAT(quantile(zeros(0, DType::Int8), 0, Lower), failsWith("empty"));
  EXPECT_THAT(quantile(A, reshape(A, 5)), failsWith("reshape"));
}

} // namespace
} // namespace streamexecutor::test
