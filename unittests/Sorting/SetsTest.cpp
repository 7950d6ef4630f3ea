#include <map>

#include "Sample.h"

namespace streamexecutor::test {
namespace {

using Sets = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Sets);
using SetsSweep = ArrayTest;
SE_TEST_ON_GPUS_AND_HOST(SetsSweep);

TEST_P(SetsSweep, UniqueAllDescribesEachValue) {
  auto [Values, Indices, Inverse, Counts] =
      uniqueAll(asArray({{7.F, 2.F, 7.F}, {-1.F, 2.F, 7.F}}));
  EXPECT_TRUE(holds(Values, {3}, {-1, 2, 7}));
  EXPECT_TRUE(holds(Indices, {3}, {3, 1, 0}));
  EXPECT_TRUE(holds(Inverse, {2, 3}, {2, 1, 2, 0, 1, 2}));
  EXPECT_TRUE(holds(Counts, {3}, {1, 2, 3}));
  for (const Array &Each : {Indices, Inverse, Counts})
    EXPECT_EQ(Each.getDType(), DType::Int64);
}

TEST_P(SetsSweep, AgreeWithAMap) {
  for (std::int64_t Size : {0, 1, 31, 100003}) {
    Integers Numbers = makeNumbers(Size);
    std::map<std::int64_t, Integers> Places;
    for (std::int64_t I = 0; I < Size; ++I)
      Places[Numbers[I]].push_back(I);
    Integers Values;
    Integers Firsts;
    Integers Counts;
    Integers Inverse(Size);
    for (const auto &[Value, Where] : Places) {
      for (std::int64_t I : Where)
        Inverse[I] = std::ssize(Values);
      Values.push_back(Value);
      Firsts.push_back(Where[0]);
      Counts.push_back(std::ssize(Where));
    }
    Array A = asArray(Numbers, DType::Float32);
    EXPECT_EQ(integersOf(unique(A)), Values);
    EXPECT_EQ(integersOf(uniqueCounts(A).Counts), Counts);
    EXPECT_EQ(integersOf(uniqueInverse(A).InverseIndices), Inverse);
    UniqueAllResult All = uniqueAll(A);
    EXPECT_EQ(integersOf(All.Values), Values);
    EXPECT_EQ(integersOf(All.Indices), Firsts);
  }
}

TEST_P(SetsSweep, OnlyUniqueMergesNaNs) {
  Array A = asArray({NaN, -0., 1., -NaN, 0.}, DType::Float32);
  EXPECT_TRUE(holds(unique(A), {3}, {0, 1, NaN}));
  EXPECT_TRUE(holds(uniqueValues(A), {4}, {0, 1, NaN, NaN}));
  EXPECT_TRUE(holds(uniqueCounts(A).Counts, {4}, {2, 1, 1, 1}));
  EXPECT_TRUE(holds(unique(asArray({true, false, true})), {2}, {0, 1}));
  EXPECT_TRUE(holds(uniqueInverse(asArray(4.F)).InverseIndices, {}, {0}));
}

TEST_P(SetsSweep, IsinKeepsTheShapeOfTheElements) {
  Array Elements = asArray({{1., NaN, -0.}, {9., 2.5, -7.}}, DType::Float32);
  Array Candidates = asArray({{2.5, NaN}, {0., 1.}}, DType::Float32);
  EXPECT_TRUE(holds(isin(Elements, Candidates), {2, 3}, {1, 0, 1, 0, 1, 0}));
  EXPECT_TRUE(holds(isin(Elements, zeros(0)), {2, 3}, Reals(6, 0)));
  EXPECT_EQ(isin(Elements, zeros(0)).getDType(), DType::Bool);
}

TEST_P(SetsSweep, IsinComparesMixedTypesExactly) {
  EXPECT_TRUE(
      holds(isin(asArray({1.5, 2., 9.}), asArray({2, 1})), {3}, {0, 1, 0}));
  EXPECT_TRUE(
      holds(isin(asArray({300, 44}), asArray({44}, DType::Int8)), {2}, {0, 1}));
  constexpr std::int64_t Large = std::int64_t{1} << 60;
  EXPECT_TRUE(holds(isin(asArray(Integers{-1, Large, Large + 1}),
                         asArray<std::uint64_t>({UINT64_MAX, Large + 1})),
                    {3}, {0, 0, 1}));
  using Complex = std::complex<float>;
  EXPECT_TRUE(
      holds(isin(asArray({Complex(1, 2), Complex(1, 3)}),
                 asArray({Complex(1, 4), Complex(1, 2), Complex(1, 0)})),
            {2}, {1, 0}));
}

TEST_P(Sets, PassOnAFailure) {
  Array Failed = reshape(zeros(3), 5);
  auto [Values, Indices, Inverse, Counts] = uniqueAll(Failed);
  for (const Array &Each : {Values, Indices, Inverse, Counts, unique(Failed),
                            isin(Failed, zeros(0)), isin(zeros(1), Failed)})
    EXPECT_THAT(Each, failsWith("reshape"));
}

} // namespace
} // namespace streamexecutor::test
