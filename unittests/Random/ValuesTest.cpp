/// \file
/// The exact values, which must never change, on every device.

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "RandomTest.h"
#include "Reference.h"

namespace streamexecutor::test {
namespace {

using random::Generator;
using random::Replacement;
using std::uint64_t;
using Words = std::vector<uint64_t>;

/// A draw from here carries into the counter's second word.
constexpr Reference Model = {0x0123456789ABCDEF, 0xFEDCBA9876543210,
                             0x1FFFFFFFB};

Generator startAt(const Reference &Start = Model) {
  Generator Source(0);
  Source.setState({Start.Seed, Start.Substream, Start.Position});
  return Source;
}

Words wordsOf(Array A) {
  return valueOf(stored(std::move(A)).toVector<uint64_t>());
}

template <typename Function> auto tabulate(uint64_t Count, Function Element) {
  std::vector<decltype(Element(0))> Elements;
  for (uint64_t I = 0; I < Count; ++I)
    Elements.push_back(Element(I));
  return Elements;
}

uint64_t digest(Array Drawn) {
  uint64_t Sum = 0;
  for (double Value : realsOf(stored(std::move(Drawn))))
    Sum = std::rotl(Sum, 5) * 0x100000001B3 + std::bit_cast<uint64_t>(Value);
  return Sum;
}
constexpr uint64_t NormalDigest = 15408660586377065098U;

using RandomValues = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(RandomValues);

TEST_P(RandomValues, BitsAreRandom123sKnownAnswers) {
  constexpr uint64_t Ones = ~uint64_t{0};
  EXPECT_EQ(wordsOf(Generator(0).bits(4)),
            (Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(wordsOf(startAt({Ones, Ones, Ones}).bits(4)),
            (Words{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}));
  Generator Pi =
      startAt({0x299F31D0A4093822, 0x0370734413198A2E, 0x85A308D3243F6A88});
  EXPECT_EQ(wordsOf(Pi.bits(4)),
            (Words{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

TEST_P(RandomValues, ASampleOfDrawsMatchesTheReference) {
  EXPECT_TRUE(holds(
      startAt().uniform(260)(Slice(3, None)) * 2, {257},
      tabulate(257, [](uint64_t I) { return 2 * Model.uniform(I + 3, 24); })));
  EXPECT_EQ(wordsOf(startAt().integers(0, 3U << 30, 257, DType::UInt32, true)),
            tabulate(257, [](uint64_t I) { return Model.upTo(I, 3U << 30); }));
  EXPECT_EQ(digest(startAt().normal(20011)), NormalDigest);
}

using RandomSweeps = ArrayTest;
SE_SWEEP_DRAWS(RandomSweeps);

// Worked out from the manual's formulas, in Python's exact arithmetic.
TEST_P(RandomSweeps, OneSeedGivesTheGoldenSequence) {
  Generator G(42);
  EXPECT_TRUE(holds(G.uniform(4), {4},
                    {0x1.39d5ep-1, 0x1.dfd524p-2, 0x1.2bf5p-4, 0x1.5d0accp-2}));
  EXPECT_TRUE(holds(G.uniform(2, DType::Float64), {2},
                    {0x1.4ee9b3f7f36c8p-2, 0x1.d1381bee0e3d6p-2}));
  EXPECT_TRUE(holds(G.integers(1, 7, 4), {4}, {5, 4, 4, 5}));
  EXPECT_TRUE(holds(G.integers(0, 1'000'000'000'000, 2), {2},
                    {670639852930, 379126069970}));
  EXPECT_TRUE(isNear(G.normal(4),
                     {0.79420823, -1.26822136, 0.13475884, 1.49787776}, 2e-7));
  EXPECT_TRUE(isNear(G.exponential(4),
                     {1.15566697, 1.22598712, 2.96067575, 3.20382124}, 2e-7));
  EXPECT_TRUE(holds(G.bernoulli(0.5, 4), {4}, {1, 0, 1, 1}));
  EXPECT_TRUE(holds(G.permutation(6), {6}, {2, 1, 4, 0, 5, 3}));
  EXPECT_EQ(G.getState(), (random::State{42, 0, 10}));
}

TEST_P(RandomSweeps, UniformIsTheWordsHighestBitsAtEverySize) {
  for (std::int64_t Count : {0, 1, 31, 257, 100003})
    EXPECT_TRUE(holds(
        startAt().uniform(Count), {Count},
        tabulate(Count, [](uint64_t I) { return Model.uniform(I, 24); })));
  EXPECT_TRUE(holds(startAt().uniform({}), {}, {Model.uniform(0, 24)}));
  for (auto [Type, Digits] :
       {std::pair(DType::BFloat16, 8), std::pair(DType::Float16, 11),
        std::pair(DType::Float64, 53)}) {
    Array Drawn = stored(startAt().uniform(100003, Type));
    EXPECT_EQ(Drawn.getDType(), Type);
    EXPECT_TRUE(
        isNear(Drawn,
               tabulate(100003, std::bind(&Reference::uniform, Model,
                                          std::placeholders::_1, Digits)),
               0));
  }
}

TEST_P(RandomSweeps, ThePositionWraps) {
  Reference End = {7, 3, ~uint64_t{0} - 2};
  Generator G = startAt(End);
  EXPECT_EQ(wordsOf(G.bits(31, DType::UInt64)),
            tabulate(31, [&](uint64_t I) { return End.word(I, 64); }));
  EXPECT_EQ(G.getState(), (random::State{7, 3, 13}));
}

/// The second term of each bound is from rounding the logarithm's argument.
TEST_P(RandomSweeps, NormalAndExponentialFollowTheirFormulas) {
  constexpr int Count = 20011;
  for (int Width : {32, 64}) {
    DType Type = Width == 32 ? DType::Float32 : DType::Float64;
    double Ulp = Width == 32 ? 0x1p-23 : 0x1p-52;
    Reals Normals = realsOf(stored(startAt().normal(Count, Type)));
    Reals Times = realsOf(stored(startAt().exponential(Count, Type)));
    for (int I = 0; I < Count; ++I) {
      double Normal = Model.normal(I, Width);
      double Time = Model.exponential(I, Width);
      ASSERT_NEAR(Normals[I], Normal,
                  Ulp * (4 * std::abs(Normal) + 1 / Model.radius(I, Width)));
      ASSERT_NEAR(Times[I], Time, Ulp * (2 * Time + 1));
    }
  }
}

TEST_P(RandomSweeps, NormalAndExponentialKeepTheirLastBits) {
  EXPECT_EQ(digest(startAt().normal(20011)), NormalDigest);
  EXPECT_EQ(digest(startAt().normal(20011, DType::Float64)),
            8470693787297031393U);
  EXPECT_EQ(digest(startAt().exponential(20011)), 6735963014871904929U);
  EXPECT_EQ(digest(startAt().exponential(20011, DType::Float64)),
            2524009786139532246U);
}

/// Philox is a permutation, so running it backwards finds where a block is.
Generator findBlock(Reference::Block X) {
  constexpr std::uint32_t Inverses[] = {0x991A7CDB, 0x6D7CAE67};
  for (std::uint32_t Round = 10; Round-- > 0;) {
    std::uint32_t A = X[3] * Inverses[0];
    std::uint32_t C = X[1] * Inverses[1];
    X = {A,
         static_cast<std::uint32_t>(0xCD9E8D57ULL * C >> 32) ^ X[0] ^
             Round * 0x9E3779B9,
         C,
         static_cast<std::uint32_t>(0xD2511F53ULL * A >> 32) ^ X[2] ^
             Round * 0xBB67AE85};
  }
  return startAt(
      {0, X[2] + (uint64_t{X[3]} << 32), X[0] + (uint64_t{X[1]} << 32)});
}

TEST_P(RandomSweeps, ExtremeWordsStayInRange) {
  Generator Zeros = findBlock({0, 0, 0, 0});
  Generator Ones = findBlock({~0U, ~0U, ~0U, ~0U});
  auto First = [](Array Drawn) { return realsOf(stored(std::move(Drawn)))[0]; };
  ASSERT_EQ(First(Generator(Zeros).bits(4)), 0);
  ASSERT_EQ(First(Generator(Ones).bits(4)), 0xFFFFFFFF);

  EXPECT_EQ(First(Generator(Ones).uniform(4)), 1 - 0x1p-24);
  EXPECT_EQ(First(Generator(Ones).uniform(1000, 1001, 4)), 1001 - 0x1p-14);
  EXPECT_NEAR(First(Generator(Zeros).normal(4)), std::sqrt(82 * std::log(2)),
              1e-5);
  EXPECT_NEAR(First(Generator(Ones).normal(4)), std::sqrt(0x1p-23), 1e-9);
  EXPECT_NEAR(First(Generator(Zeros).exponential(4)), 33 * std::log(2), 1e-5);
  EXPECT_NEAR(First(Generator(Ones).exponential(4)), 0x1p-24, 1e-13);
  if (compilesSlowly())
    return;
  EXPECT_EQ(First(Generator(Ones).uniform(1, 2, 4, DType::Float16)),
            2 - 0x1p-10);
  EXPECT_NEAR(First(Generator(Zeros).normal(2, DType::Float64)),
              std::sqrt(146 * std::log(2)), 1e-13);
  EXPECT_GT(First(Generator(Ones).exponential(2, DType::Float64)), 0);
  EXPECT_EQ(First(Generator(Zeros).bernoulli(0, 4)), 0);
  EXPECT_EQ(First(Generator(Ones).bernoulli(1, 4)), 1);
  EXPECT_EQ(First(Generator(Zeros).poisson(0, 1)), 0);
  EXPECT_EQ(First(Generator(Ones).poisson(0, 1)), 0);
  for (double Rate : {0.1, 3.0, 9.9, 10.0})
    EXPECT_LT(First(Generator(Ones).poisson(Rate, 1)), 55) << Rate;
}

TEST_P(RandomSweeps, IntegersRejectWhatWouldBiasThem) {
  // Just above a power of two, half of all words are rejected.
  for (uint64_t Highest :
       {0ULL, 5ULL, 255ULL, 1ULL << 31, 3ULL << 30, 0xFFFFFFFEULL,
        0xFFFFFFFFULL, 1ULL << 32, 1ULL << 63, 3ULL << 62, ~1ULL, ~0ULL})
    EXPECT_EQ(
        wordsOf(startAt().integers(0, Highest, 1031, DType::UInt64, true)),
        tabulate(1031, [&](uint64_t I) { return Model.upTo(I, Highest); }))
        << Highest;
}

TEST_P(RandomSweeps, IntegersCoverTheWholeOfEachType) {
  struct Case {
    DType Type;
    std::int64_t Low;
    uint64_t High;
  };
  std::vector<Case> Cases = {{DType::Int8, -128, 128},
                             {DType::Int64, INT64_MIN, 1ULL << 63}};
  if (!compilesSlowly())
    Cases.insert(Cases.end(), {{DType::Bool, 0, 2},
                               {DType::Bool, 1, 2},
                               {DType::UInt8, 3, 256},
                               {DType::Int16, -32768, 32768},
                               {DType::UInt16, 0, 65536},
                               {DType::Int32, INT32_MIN, 1ULL << 31},
                               {DType::UInt32, 0, 1ULL << 32},
                               {DType::Int64, -3, 0}});
  for (const Case &Each : Cases) {
    Array Drawn =
        stored(startAt().integers(Each.Low, Each.High, 1031, Each.Type));
    EXPECT_EQ(Drawn.getDType(), Each.Type);
    EXPECT_EQ(integersOf(Drawn),
              tabulate(1031,
                       [&](uint64_t I) {
                         return static_cast<std::int64_t>(
                             Each.Low +
                             Model.upTo(I, Each.High - 1 - Each.Low));
                       }))
        << Each.Type;
  }
}

TEST_P(RandomSweeps, PoissonFollowsItsAlgorithmsInEachLane) {
  constexpr int Count = 4001;
  const Reals Rates = {0, 1e-3, 0.7, 9.999, 10, 12.5, 333.25, 1e6};
  auto GetRate = [&](uint64_t I) { return Rates[I * 7 / 3 % Rates.size()]; };
  EXPECT_EQ(integersOf(startAt().poisson(asArray(tabulate(Count, GetRate)))),
            tabulate(Count,
                     [&](uint64_t I) { return Model.poisson(I, GetRate(I)); }));
  for (double Rate : Rates)
    EXPECT_EQ(
        integersOf(startAt().poisson(Rate, Count)),
        tabulate(Count, [&](uint64_t I) { return Model.poisson(I, Rate); }))
        << Rate;
}

TEST_P(RandomSweeps, ParametersScaleTheStandardValuesAndBroadcast) {
  Array Row = asArray({1.0F, 2.0F, 4.0F});
  Array Column = asArray({-8, 0}, {2, 1});
  auto Table = [](const std::function<double(uint64_t, double, double)> &Of) {
    return tabulate(
        6, [&](uint64_t I) { return Of(I, I < 3 ? -8 : 0, 1 << I % 3); });
  };
  EXPECT_TRUE(isNear(startAt().normal(Column, Row, {2, 3}),
                     Table([](uint64_t I, double Mean, double Deviation) {
                       return Mean + Deviation * Model.normal(I, 32);
                     })));
  if (compilesSlowly())
    return;
  EXPECT_TRUE(isNear(startAt().uniform(Column, Row, {2, 3}),
                     Table([](uint64_t I, double Low, double High) {
                       return Low + (High - Low) * Model.uniform(I, 24);
                     })));
  EXPECT_TRUE(isNear(startAt().lognormal(0.5, Row, {2, 3}),
                     Table([](uint64_t I, double, double Deviation) {
                       return std::exp(0.5 + Deviation * Model.normal(I, 32));
                     })));
  EXPECT_TRUE(isNear(startAt().lognormal(6), tabulate(6, [](uint64_t I) {
                       return std::exp(Model.normal(I, 32));
                     })));
  EXPECT_TRUE(isNear(startAt().exponential(Row, {2, 3}),
                     Table([](uint64_t I, double, double Scale) {
                       return Scale * Model.exponential(I, 32);
                     })));
  EXPECT_TRUE(holds(startAt().bernoulli(Row / 4, {2, 3}), {2, 3},
                    Table([](uint64_t I, double, double Quarters) {
                      return Model.word(I, 32) < Quarters * 0x1p30;
                    })));
  EXPECT_TRUE(holds(startAt().poisson(Row * 4, {2, 3}), {2, 3},
                    Table([](uint64_t I, double, double Rate) {
                      return Model.poisson(I, Rate * 4);
                    })));
}

TEST_P(RandomSweeps, FusedAndViewedDrawsEqualStoredOnes) {
  using Step = std::function<Array(Array)>;
  std::vector<Step> Steps = {
      [](Array A) { return copy(transpose(std::move(A))); },
      [](Array A) { return ravel(std::move(A))(Slice(3, None)) * 2; },
      [](Array A) { return max(std::move(A), 1); },
      [](Array A) { return min(std::move(A), 0); },
      [](Array A) { return argmax(std::move(A)); },
      [](Array A) { return flip(std::move(A)) + 1; },
      [](Array A) { return std::move(A)(Slice(1, None, 2), Slice(4, 40)) + 1; },
      [](Array A) { return std::move(A)(Slice(), NewAxis) + zeros({3, 1}); },
      [](const Array &A) { return A - max(A, 1, KeepDims); }};
  std::vector<std::function<Array(const Shape &)>> Draws = {
      [](const Shape &Of) { return startAt().normal(Of); },
      [](const Shape &Of) { return startAt().integers(0, 3LL << 61, Of); }};
  std::vector<Shape> Shapes = {{37, 101}, {32, 256}};
  if (compilesSlowly()) {
    Steps.resize(2);
    Shapes.resize(1);
    Draws.resize(1);
  }
  for (std::size_t D = 0; D < Draws.size(); ++D)
    for (const Shape &Extents : Shapes)
      for (std::size_t S = 0; S < Steps.size(); ++S)
        EXPECT_EQ(realsOf(Steps[S](Draws[D](Extents))),
                  realsOf(Steps[S](stored(Draws[D](Extents)))))
            << "draw " << D << ", shape " << Extents << ", step " << S;
}

using RandomLayouts = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(RandomLayouts);

TEST_P(RandomLayouts, ShortRowsNeedNotHoldWholeBlocks) {
  for (int Columns : {3, 6}) {
    Words Largest(Columns);
    for (int I = 0; I < 1000 * Columns; ++I)
      Largest[I % Columns] = std::max(Largest[I % Columns], Model.word(I, 32));
    EXPECT_EQ(wordsOf(max(startAt().bits({1000, Columns}), 0)), Largest);
  }
}

TEST_P(RandomSweeps, APermutationSortsOneWordForEachItem) {
  for (std::int64_t Count : {0, 1, 257}) {
    Integers Order(Count);
    std::iota(Order.begin(), Order.end(), 0);
    std::ranges::sort(Order, {}, [](uint64_t I) { return Model.word(I, 64); });
    EXPECT_EQ(integersOf(startAt().permutation(Count)), Order);
    Array Rows = startAt().permutation(iota({Count, 2}));
    EXPECT_TRUE(holds(Rows, {Count, 2}, tabulate(2 * Count, [&](uint64_t I) {
                        return 2.0 * Order[I / 2] + I % 2;
                      })));
    Order.resize(Count / 2);
    EXPECT_EQ(
        integersOf(startAt().choice(Count, Count / 2, Replacement::Without)),
        Order);
  }
}

TEST_P(RandomSweeps, AFewPicksOfManyAreTheFirstDistinctIntegers) {
  for (std::int64_t Count : {5312LL, 1LL << 50}) {
    Integers Picks;
    for (uint64_t I = 0; Picks.size() < 300; ++I)
      if (auto Pick = static_cast<std::int64_t>(Model.upTo(I, Count - 1));
          std::ranges::count(Picks, Pick) == 0)
        Picks.push_back(Pick);
    Array Drawn = startAt().choice(Count, {100, 3}, Replacement::Without);
    EXPECT_EQ(Drawn.getShape(), Shape(100, 3));
    EXPECT_EQ(integersOf(Drawn), Picks);
    if (compilesSlowly())
      break;
  }
}

TEST_P(RandomSweeps, WeightedPicksFollowTheirDefinitions) {
  // These come to whole numbers of tickets, 2^53 for each unit.
  const Reals Weights = {0, 1, 4, 0, 2, 1, 0};
  const Reals ItemOfEighth = {1, 2, 2, 2, 2, 4, 4, 5};
  Array Odds = asArray(Weights, DType::Float32);
  EXPECT_TRUE(holds(startAt().choice(7, 257, Replacement::With, Odds), {257},
                    tabulate(257, [&](uint64_t I) {
                      return ItemOfEighth[Model.word(I, 64) >> 61];
                    })));
  Integers Order = {1, 2, 4, 5};
  std::ranges::sort(Order, {}, [&](uint64_t I) {
    return Model.exponential(I, 64) / Weights[I];
  });
  EXPECT_EQ(integersOf(startAt().choice(7, 4, Replacement::Without, Odds)),
            Order);
}

} // namespace
} // namespace streamexecutor::test
