#include <cmath>
#include <numeric>
#include <random>

#include "../Array/ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Scans = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Scans);
using ScanRules = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(ScanRules);

template <typename T, typename Fn>
std::vector<T> scanOnHost(std::vector<T> Elements, const Shape &Extents,
                          int Axis, Fn Combine) {
  std::int64_t After = std::accumulate(Extents.begin() + Axis + 1,
                                       Extents.end(), 1L, std::multiplies<>());
  for (std::int64_t I = 0; I < std::ssize(Elements); ++I)
    if (I / After % Extents[Axis] > 0)
      Elements[I] = Combine(Elements[I - After], Elements[I]);
  return Elements;
}

void expectCumsum(const Array &A, int Axis) {
  SCOPED_TRACE(testing::Message() << A.getShape() << " along " << Axis);
  EXPECT_TRUE(holds(cumsum(A, Axis, A.getDType()), A.getShape(),
                    scanOnHost(realsOf(A), A.getShape(), Axis, std::plus<>())));
}

TEST_P(ScanRules, TheCarryCrossesBlocks) {
  Reals Counted(513);
  std::iota(Counted.begin(), Counted.end(), 1);
  EXPECT_TRUE(holds(cumsum(stored(ones(513, DType::Int64))), {513}, Counted));
}

TEST_P(Scans, OneAxisOfAnyLength) {
  for (int Length : {0, 1, 2, 5, 31, 257, 4096, 4099, 16385, 100003, 1300001})
    expectCumsum(uploadNumbers(Length), 0);
}

TEST_P(Scans, EveryAxisOfFewAndManyRows) {
  std::vector<Shape> Shapes = {{3, 70001}, {70001, 3}, {1030, 36}};
  if (!compilesSlowly())
    Shapes.insert(Shapes.end(), {{2, 2},
                                 {5000, 5},
                                 {33, 1000},
                                 {700, 4100},
                                 {9001, 64},
                                 {3, 2500, 19},
                                 {2, 1, 7, 1, 33},
                                 {4, 0, 3}});
  for (const Shape &Extents : Shapes)
    for (int Axis = 0; Axis < std::ssize(Extents); ++Axis)
      expectCumsum(uploadNumbers(Extents), Axis);
}

TEST_P(ScanRules, SeededViewsAndTypes) {
  std::mt19937 Random(7);
  const DType Types[] = {DType::Int32, DType::Int64, DType::Float32,
                         DType::Float64};
  for (int Round = 0; Round < 24; ++Round) {
    int Long = 1 + Random() % (Round % 2 ? 200000 : 300);
    int Short = 1 + Random() % (Round % 2 ? 4 : 70);
    Array A = uploadNumbers({Short + 1, Long + 1}, Types[Random() % 4], Round);
    A = A(Slice(Random() % 2, None),
          Slice(Random() % 2, None, 1 + Random() % 2));
    if (Random() % 2)
      A = flip(A, Random() % 2);
    if (Random() % 2)
      A = transpose(A);
    expectCumsum(A, Random() % 2);
  }
}

TEST_P(ScanRules, ExtremesKeepANaN) {
  Array A = asArray<double>({3, 5, 1, NaN, 9, -9});
  EXPECT_TRUE(holds(cummax(A), {6}, {3, 5, 5, NaN, NaN, NaN}));
  EXPECT_TRUE(holds(cummin(A), {6}, {3, 3, 1, NaN, NaN, NaN}));
  Array Long =
      uploadNumbers(200001) + astype(iota(200001) >> 4, DType::Float32);
  EXPECT_TRUE(
      holds(cummax(Long), {200001},
            scanOnHost(realsOf(Long), {200001}, 0,
                       [](double X, double Y) { return std::max(X, Y); })));
}

TEST_P(ScanRules, HalvesAccumulateInFloat) {
  Array Sums = cumsum(stored(ones(5000, DType::Float16)));
  EXPECT_EQ(Sums.getDType(), DType::Float16);
  EXPECT_EQ(numberOf(Sums(-1)), 5000);
}

TEST_P(ScanRules, ALeadingNegativeZeroStays) {
  EXPECT_TRUE(
      holds(signbit(cumsum(asArray({-0.0F, -0.0F, 0.0F}))), {3}, {1, 1, 0}));
}

TEST_P(Scans, TheUsersOperationSeesItsElementsInOrder) {
  // Functions x -> a * x + b modulo 256, composed: associative, not
  // commutative.
  auto Compose = [](auto F, auto G) {
    return (((F >> 8) * (G >> 8) & 255) << 8) |
           (((F & 255) * (G >> 8) + (G & 255)) & 255);
  };
  std::mt19937 Random(3);
  for (const auto &[Extents, Axis] :
       {std::pair(Shape{1, 150001}, 1), {{37, 300}, 1}, {{5003, 40}, 0}}) {
    Integers Functions(Extents[0] * Extents[1]);
    for (std::int64_t &Each : Functions)
      Each = Random() % 65536 | 256;
    Array A = asArray(Functions, Extents, DType::Int32);
    Integers Wanted = scanOnHost(Functions, Extents, Axis, Compose);
    EXPECT_TRUE(integersOf(scan(A, Compose, Axis)) == Wanted) << Extents;
    if (compilesSlowly())
      continue;
    for (std::int64_t &Each : Wanted)
      Each = Compose(std::int64_t{0x305}, Each);
    EXPECT_TRUE(integersOf(scan(A, Compose, Axis, Initial(0x305))) == Wanted);
  }
}

TEST_P(ScanRules, InputAndOutputFuse) {
  Array X = uploadNumbers(MiB);
  Meter Work(device());
  Array Result = stored(abs(cumsum(2 * X + 1, 0)) - X);
  EXPECT_LE(Work.getLaunches(), 3);
  EXPECT_LT(Work.getPeakAddedBytes(), 4 * MiB + MiB / 4);
  Reals Elements = realsOf(X);
  EXPECT_EQ(
      numberOf(Result(-1)),
      std::abs(2 * std::accumulate(Elements.begin(), Elements.end(), 0.0) +
               MiB) -
          Elements.back());
}

TEST_P(ScanRules, ScansAndReductionsCompose) {
  Array A = asArray({{1.0F, 1.0F, 2.0F}, {4.0F, 0.0F, 4.0F}});
  EXPECT_TRUE(holds(cumsum(A, 1) / sum(A, 1, KeepDims), {2, 3},
                    {0.25, 0.5, 1, 0.5, 0.5, 1}));
  EXPECT_TRUE(holds(cumsum(cumsum(A, 0), 1), {2, 3}, {1, 2, 4, 5, 6, 12}));
  EXPECT_TRUE(holds(max(cumprod(A, 1), 1), {2}, {2, 4}));
}

TEST_P(ScanRules, AnArrayMayTakeItsOwnScan) {
  for (const Shape &Extents : {Shape{150001, 1}, Shape{300, 45}}) {
    Array A = uploadNumbers(Extents);
    Reals Wanted = scanOnHost(realsOf(A), Extents, 0, std::plus<>());
    A.assign(cumsum(A, 0));
    EXPECT_TRUE(holds(A, Extents, Wanted));
  }
}

TEST_P(ScanRules, EveryRunGivesTheSameBits) {
  Array X = stored(sin(iota(3000017, DType::Float32)));
  Array First = stored(cumsum(X));
  for (int Run = 0; Run < 5; ++Run)
    EXPECT_EQ(numberOf(countNonzero(cumsum(X) != First)), 0);
}

TEST_P(ScanRules, BadArgumentsAreNamed) {
  EXPECT_THAT(cumsum(iota({2, 3}), 2), failsWith("cumsum", "(2, 3)", "axis 2"));
  EXPECT_THAT(scan(iota(3), nullptr), failsWith("scan", "empty function"));
  EXPECT_THAT(scan(iota(3), [](Array X, Array Y) { return X / Y; }),
              failsWith("scan", "float64"));
  EXPECT_THAT(scan(iota(3), [](Array X, Array Y) { return take(X, Y); }),
              failsWith("only apply elementwise"));
  EXPECT_THAT(scan(iota(3, DType::UInt8), add, Initial(-1)),
              failsWith("scan", "-1"));
}

} // namespace
} // namespace streamexecutor::test
