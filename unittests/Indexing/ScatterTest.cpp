#include <cmath>
#include <random>

#include "../Array/ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Scatters = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Scatters);
using ScatterRules = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(ScatterRules);

Integers makeIndices(std::int64_t Count, std::int64_t Bound) {
  std::mt19937 Random(Count + Bound);
  Integers Indices(Count);
  for (std::int64_t &Each : Indices)
    Each = Random() % Bound;
  return Indices;
}

void expectAdded(DType Type, int Count, int Rows, int Columns) {
  SCOPED_TRACE(testing::Message()
               << Type << " " << Count << " into " << Rows << " x " << Columns);
  Integers Indices = makeIndices(Count, Rows);
  Array A = uploadNumbers({Rows, Columns}, Type);
  Array Values = uploadNumbers({Count, Columns}, Type, 2);
  Reals Wanted = realsOf(A);
  Reals Added = realsOf(Values);
  for (std::size_t I = 0; I < Added.size(); ++I)
    Wanted[Indices[I / Columns] * Columns + I % Columns] += Added[I];
  ASSERT_OK(scatterAdd(A, asArray(Indices), Values));
  EXPECT_TRUE(holds(A, {Rows, Columns}, Wanted));
}

TEST_P(Scatters, TheLastOfEqualIndicesWins) {
  for (int Count : {1, 31, 257, 100003}) {
    Integers Indices = makeIndices(Count, 200);
    Reals Wanted(200, -1);
    for (int I = 0; I < Count; ++I)
      Wanted[199 - Indices[I]] = I;
    Array A = full(200, -1.0);
    flip(A)(asArray(Indices)) = arange(Count);
    EXPECT_TRUE(holds(A, {200}, Wanted));
  }
}

TEST_P(ScatterRules, AnElementPickedTwiceIsUpdatedOnce) {
  Array A = iota(4);
  A(asArray({1, 1, 3})) += 10;
  EXPECT_TRUE(holds(A, {4}, {0, 11, 2, 13}));
  A(asArray({0, 0})) -= asArray({1, 2});
  EXPECT_TRUE(holds(A, {4}, {-2, 11, 2, 13}));
}

TEST_P(Scatters, IntegersAddUp) {
  for (DType Type : {DType::Int32, DType::Int64})
    for (int Rows : {3, 1000, 70000})
      expectAdded(Type, 100003, Rows, 1);
  expectAdded(DType::Int64, 257, 5, 33);
}

TEST_P(Scatters, WideIntegersCarry) {
  constexpr std::int64_t Large = 3000000001;
  // All of the bins fit on chip, or their low words, or none.
  for (int Bins : {2, 8000, 30000, 40000}) {
    Array A = zeros(Bins, DType::Int64);
    ASSERT_OK(scatterAdd(A, arange(400000) % 2,
                         where(arange(400000) % 2, -Large, Large)));
    EXPECT_EQ(integersOf(A(Slice(0, 2))),
              (Integers{200000 * Large, -200000 * Large}));
  }
}

TEST_P(Scatters, OtherTypesAddUp) {
  for (int Count : {0, 1, 31, 200003})
    expectAdded(DType::Float32, Count, 100, 1);
  expectAdded(DType::Float32, 9001, 7, 20);
  if (compilesSlowly())
    return;
  expectAdded(DType::Float64, 150001, 3, 2);
  expectAdded(DType::Float32, 150001, 400000, 1);
  expectAdded(DType::Int16, 257, 5, 3);
  expectAdded(DType::Complex64, 257, 5, 3);
  Array Halves = zeros(2, DType::Float16);
  ASSERT_OK(scatterAdd(Halves, ones(5000, DType::Int32), 1));
  EXPECT_TRUE(holds(Halves, {2}, {0, 5000}));
}

TEST_P(Scatters, ManyFloatsAddUpWhateverTheirSizes) {
  constexpr double Largest = std::numeric_limits<float>::max();
  const std::vector<std::pair<Reals, double>> Cases = {
      {{0x1p100, 1, -0x1p100}, 1},
      {{Largest, Largest, -Largest}, Largest},
      {{Largest, Largest}, Infinity},
      {{0x1p-149, 0x1p-126, -0x1p-148}, 0x1p-126 - 0x1p-149},
      {{0x1p24, 1, 1}, 0x1p24 + 2},
      {{Infinity, -Largest, Infinity}, Infinity},
      {{-Infinity, 1}, -Infinity},
      {{Infinity, -Infinity}, NaN},
      {{1, -NaN}, NaN}};
  Integers Indices(1000);
  Reals Values(1000);
  Reals Wanted;
  for (const auto &[Terms, Total] : Cases) {
    Indices.insert(Indices.end(), Terms.size(), std::ssize(Wanted));
    Values.insert(Values.end(), Terms.begin(), Terms.end());
    Wanted.push_back(Total);
  }
  Array A = zeros(Wanted.size());
  ASSERT_OK(scatterAdd(A, asArray(Indices), asArray(Values, DType::Float32)));
  EXPECT_TRUE(holds(A, {std::ssize(Wanted)}, Wanted));
}

TEST_P(ScatterRules, TheLargestFractionAtEveryExponentAddsUpExactly) {
  for (int Repeats : {64, 4096}) {
    Reals Values(254);
    for (int Place = 0; Place < 254; ++Place)
      Values[Place] = std::ldexp(Place % 2 ? 0xFFFFFF : -0xFFFFFF, Place - 149);
    Array Each = asArray(Values, DType::Float32);
    Array A = zeros(254);
    ASSERT_OK(scatterAdd(A, broadcastTo(arange(254), {Repeats, 254}), Each));
    EXPECT_TRUE(holds(A, {254}, realsOf(Each * Repeats)));
  }
}

TEST_P(ScatterRules, AddingThroughAViewLeavesItsGapsAlone) {
  Array A = -zeros(9);
  ASSERT_OK(scatterAdd(A(Slice(None, None, -3)), arange(1000) % 2, 0.5));
  EXPECT_TRUE(holds(A, {9}, {0, 0, 0, 0, 0, 250, 0, 0, 250}));
  EXPECT_EQ(numberOf(sum(signbit(A))), 7);
  EXPECT_THAT(scatterAdd(A, arange(1000) % 2, ones(999)),
              failsWith("scatterAdd", "(999,)"));
}

TEST_P(ScatterRules, FloatsAddToTheSameBitsEveryTime) {
  Array Indices = asArray(makeIndices(200003, 100));
  for (DType Type : {DType::Float32, DType::Float64}) {
    Array Values = stored(sin(iota(200003, Type)));
    auto Add = [&] {
      Array A = zeros(100, Type);
      endTestIfError(scatterAdd(A, Indices, Values));
      return realsOf(A);
    };
    Reals First = Add();
    for (int Run = 0; Run < 5; ++Run)
      EXPECT_EQ(Add(), First);
  }
}

TEST_P(ScatterRules, AMaskedWriteIsOneKernelAndDoesNotBlock) {
  Array A = iota(5, DType::Float32);
  A(A > 9) = 1;
  ASSERT_OK(synchronize());
  Meter Work(device());
  Gate Held(stream());
  A(A > 2) = -1;
  EXPECT_EQ(Work.getLaunches(), 1);
  Held.open();
  A(A >= 1) *= 10;
  EXPECT_TRUE(holds(A, {5}, {0, 10, 20, -1, -1}));
}

TEST_P(ScatterRules, AMaskTakesOneValueForEachElement) {
  Array A = uploadNumbers({301, 701});
  Reals Wanted = realsOf(A);
  int Count = 0;
  for (double &Each : Wanted)
    Each = Each < 0 ? Count++ : Each;
  A(A < 0) = arange(Count);
  EXPECT_TRUE(holds(A, {301, 701}, Wanted));
  A(A == A) = arange(5);
  EXPECT_THAT(A.takeError(), failsWith("211001 elements", "(5,)"));
  EXPECT_TRUE(holds(A, {301, 701}, Wanted));
}

TEST_P(ScatterRules, AMaskReadsNoValuePastTheLast) {
  Array A = zeros(8);
  A(iota(8) >= 0) = iota({8, 1 << 19}, DType::Float32)(Slice(), 0);
  EXPECT_EQ(numberOf(A(-1)), 7 << 19);
}

TEST_P(ScatterRules, ValuesMayHaveLeadingAxesOfOne) {
  for (DType Type : {DType::Int32, DType::Float32}) {
    Array A = zeros(2, Type);
    ASSERT_OK(scatterAdd(A, asArray({0, 0}), iota({1, 2}, Type) + 1));
    EXPECT_TRUE(holds(A, {2}, {3, 0}));
  }
}

TEST_P(ScatterRules, TheDestinationMayBeItsOwnSourceAndIndex) {
  constexpr int Count = 100003;
  Array A = stored((arange(Count) + 1) % Count);
  A(A) = A * 2;
  EXPECT_EQ(numberOf(countNonzero(A != 2 * arange(Count))), 0);
  A.assign(take(A, flip(arange(Count))));
  EXPECT_EQ(numberOf(countNonzero(flip(A) != 2 * arange(Count))), 0);
}

TEST_P(ScatterRules, PutRepeatsItsValues) {
  Array A = zeros({2, 3});
  ASSERT_OK(put(transpose(A), asArray({0, 1, 2, -1}), asArray({7, 8, 9})));
  EXPECT_TRUE(holds(A, {2, 3}, {7, 9, 0, 8, 0, 7}));
  ASSERT_OK(putAlongAxis(A, asArray({{2}, {1}}), -1));
  EXPECT_TRUE(holds(A, {2, 3}, {7, 9, -1, 8, -1, 7}));
}

TEST_P(ScatterRules, ARefusalChangesNothingAndIsSeen) {
  Array A = iota(3);
  auto ExpectRefused = [&](const char *Fragment) {
    EXPECT_THAT(A.takeError(), failsWith(Fragment));
    EXPECT_TRUE(holds(A, {3}, {0, 1, 2}));
  };
  A(ones(2)) = 5;
  ExpectRefused("integers");
  A(iota(2)) = iota(3);
  ExpectRefused("(3,)");
  A(iota(2)) += 0.5;
  ExpectRefused("float64");
  A(A > 0) /= 2;
  ExpectRefused("float64");
  A(iota(2) > 0) = 1;
  ExpectRefused("mask");
  broadcastTo(A, {2, 3})(iota(1)) = 1;
  ExpectRefused("read-only");
  EXPECT_THAT(scatterAdd(A, iota(2), 0.5), failsWith("scatterAdd", "float64"));
  ExpectRefused("scatterAdd");
}

} // namespace
} // namespace streamexecutor::test
