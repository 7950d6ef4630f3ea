/// \file
/// Whether the values have the distributions that they claim. Seeds are fixed,
/// and a sound generator would fail each check about once in 100,000 seeds.

#include <cmath>
#include <functional>
#include <map>
#include <numbers>

#include "ArrayTest.h"
#include "streamexecutor/Random.h"

namespace streamexecutor::test {
namespace {

using random::Generator;
using random::Replacement;
using Function = std::function<double(double)>;

constexpr int Many = 200000;

double getNormalShare(double Below) {
  return std::erfc(-Below / std::numbers::sqrt2) / 2;
}

/// The Kolmogorov-Smirnov test.
testing::AssertionResult follows(Reals Sample, const Function &ShareBelow) {
  std::ranges::sort(Sample);
  auto Count = static_cast<double>(Sample.size());
  double Worst = 0;
  for (std::size_t I = 0; I < Sample.size(); ++I)
    Worst = std::max(std::abs(ShareBelow(Sample[I]) * Count - I - 0.5), Worst);
  Worst /= std::sqrt(Count);
  return testing::AssertionResult(Worst < 2.5) << "the distance is " << Worst;
}

/// The chi-square test, of whole numbers from 0 to below `End`. Outcomes that
/// are expected seldom are pooled.
testing::AssertionResult hasChances(const Reals &Sample, int End,
                                    const Function &Chance) {
  Reals Seen(End);
  for (double Outcome : Sample) {
    if (!(Outcome >= 0 && Outcome < End) || Chance(Outcome) == 0)
      return testing::AssertionFailure() << Outcome << " is impossible";
    ++Seen[static_cast<std::size_t>(Outcome)];
  }
  double Sum = 0;
  double Freedom = -1;
  double Found = 0;
  double Due = 0;
  for (int Outcome = 0; Outcome < End; ++Outcome) {
    Found += Seen[Outcome];
    Due += Chance(Outcome) * static_cast<double>(Sample.size());
    if (Due < 10 && Outcome + 1 < End)
      continue;
    Sum += (Found - Due) * (Found - Due) / std::max(Due, 10.0);
    ++Freedom;
    Found = Due = 0;
  }
  // The cube root of the statistic is nearly normal.
  double Variance = 2 / (9 * Freedom);
  double Score =
      (std::cbrt(Sum / Freedom) - 1 + Variance) / std::sqrt(Variance);
  return testing::AssertionResult(Score < 4.3)
         << "chi-square is " << Sum << " with " << Freedom << " degrees";
}

testing::AssertionResult isEven(const Reals &Sample, int End) {
  return hasChances(Sample, End, [End](double) { return 1.0 / End; });
}

/// Whether the fractions at equal positions are independent.
testing::AssertionResult areUnrelated(Reals First, const Reals &Second) {
  for (std::size_t I = 0; I < First.size(); ++I)
    First[I] = std::floor(First[I] * 16) * 16 + std::floor(Second[I] * 16);
  return isEven(First, 256);
}

using RandomStatistics = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(RandomStatistics);

TEST_P(RandomStatistics, FloatsHaveTheirDistributions) {
  Generator G(1);
  for (DType Type : {DType::Float32, DType::Float64}) {
    EXPECT_TRUE(follows(realsOf(G.uniform(-2, 6, Many, Type)),
                        [](double X) { return (X + 2) / 8; }));
    EXPECT_TRUE(follows(realsOf(G.normal(3, 2, Many, Type)),
                        [](double X) { return getNormalShare((X - 3) / 2); }));
    EXPECT_TRUE(follows(realsOf(G.exponential(4, Many, Type)),
                        [](double X) { return -std::expm1(-X / 4); }));
  }
  EXPECT_TRUE(follows(realsOf(G.lognormal(1, 0.5, Many)), [](double X) {
    return getNormalShare(2 * (std::log(X) - 1));
  }));
  EXPECT_TRUE(follows(realsOf(G.normal(Many, DType::Float16)), getNormalShare));
}

TEST_P(RandomStatistics, TheChecksRefuseASlightlyWrongDistribution) {
  Generator G(2);
  EXPECT_FALSE(follows(realsOf(G.normal(0, 1.04, Many)), getNormalShare));
  EXPECT_FALSE(isEven(realsOf(G.bernoulli(0.51, Many)), 2));
  Reals Fractions = realsOf(G.uniform(Many));
  EXPECT_FALSE(areUnrelated(Fractions, Fractions));
}

TEST_P(RandomStatistics, NormalTailsHaveTheirWeight) {
  constexpr int Count = 1 << 26;
  for (double Bound : {3.0, 4.0, 5.0}) {
    double Due = 2.0 * Count * getNormalShare(-Bound);
    EXPECT_NEAR(numberOf(countNonzero(abs(Generator(3).normal(Count)) > Bound)),
                Due, 4.5 * std::sqrt(Due));
  }
}

TEST_P(RandomStatistics, SeedsSubstreamsAndNeighboursAreIndependent) {
  auto Draw = [](Generator G) { return realsOf(G.uniform(Many)); };
  Reals First = Draw(Generator(0));
  EXPECT_TRUE(areUnrelated(First, Draw(Generator(1))));
  EXPECT_TRUE(areUnrelated(First, Draw(Generator(1ULL << 32))));
  EXPECT_TRUE(areUnrelated(First, Draw(Generator(0, 1))));
  EXPECT_TRUE(areUnrelated(First, Draw(Generator(0, 1ULL << 32))));
  EXPECT_TRUE(areUnrelated(Draw(Generator(1, 0)), Draw(Generator(0, 1))));

  // The two values of a pair share their radius and their angle.
  Reals Pairs = realsOf(Generator(4).normal(Many));
  Reals Sides[2];
  for (std::size_t I = 0; I < Pairs.size(); ++I)
    Sides[I % 2].push_back(getNormalShare(Pairs[I]));
  EXPECT_TRUE(areUnrelated(Sides[0], Sides[1]));
}

TEST_P(RandomStatistics, IntegersAreEvenWhereShortcutsAreNot) {
  Generator G(5);
  EXPECT_TRUE(isEven(realsOf(G.integers(0, 37, Many)), 37));
  // A remainder would favour the first third, and a bare product every third.
  for (int Shift : {30, 61}) {
    Reals Classes;
    for (std::int64_t Value : integersOf(G.integers(0, 3LL << Shift, Many)))
      Classes.push_back(static_cast<double>((Value >> Shift) * 3 + Value % 3));
    EXPECT_TRUE(isEven(Classes, 9));
  }
}

TEST_P(RandomStatistics, BernoulliHasItsProbability) {
  Generator G(6);
  for (double Chance : {0.001, 0.3, 0.999})
    EXPECT_TRUE(
        hasChances(realsOf(G.bernoulli(Chance, Many)), 2,
                   [&](double Hit) { return Hit ? Chance : 1 - Chance; }));
}

TEST_P(RandomStatistics, PoissonHasItsProbabilitiesAtEveryRate) {
  Generator G(7);
  for (double Rate : {0.01, 1.0, 9.99, 10.0, 14.5, 100.0, 12345.6})
    EXPECT_TRUE(hasChances(realsOf(G.poisson(Rate, Many)),
                           static_cast<int>(2 * Rate) + 40,
                           [Rate](double Count) {
                             return std::exp(Count * std::log(Rate) - Rate -
                                             std::lgamma(Count + 1));
                           }))
        << Rate;
  for (double Rate : {1e10, 1e15, 1e18}) {
    Reals Scores;
    Reals LastBits;
    for (std::int64_t Count : integersOf(G.poisson(Rate, Many))) {
      Scores.push_back(static_cast<double>(Count - std::llround(Rate)) /
                       std::sqrt(Rate));
      LastBits.push_back(static_cast<double>(Count % 16));
    }
    EXPECT_TRUE(follows(Scores, getNormalShare)) << Rate;
    EXPECT_TRUE(isEven(LastBits, 16)) << Rate;
  }
}

TEST_P(RandomStatistics, EveryPermutationIsAsLikely) {
  Generator G(8);
  std::map<Integers, double> Numbers;
  Reals Sample;
  for (int I = 0; I < 1200; ++I)
    Sample.push_back(
        Numbers.emplace(integersOf(G.permutation(4)), Numbers.size())
            .first->second);
  EXPECT_TRUE(isEven(Sample, 24));
}

TEST_P(RandomStatistics, PicksFollowTheirWeights) {
  Generator G(9);
  const Reals Weights = {5, 0, 1, 3, 0.5, 0.5};
  auto Chance = [&](double Item) { return Weights[std::lround(Item)] / 10; };
  // Their sum may overflow, and they may be subnormal.
  for (double Scale : {1.0, 6e37, 0x1p-140})
    EXPECT_TRUE(hasChances(
        realsOf(
            G.choice(6, Many, Replacement::With,
                     stored(astype(asArray(Weights) * Scale, DType::Float32)))),
        6, Chance))
        << Scale;

  Array Odds = asArray(Weights);
  Reals Pairs;
  for (int I = 0; I < 1200; ++I) {
    Reals Picks = realsOf(G.choice(6, 2, Replacement::Without, Odds));
    Pairs.push_back(Picks[0] * 6 + Picks[1]);
  }
  EXPECT_TRUE(hasChances(Pairs, 36, [&](double Pair) {
    double First = std::floor(Pair / 6);
    double Second = Pair - 6 * First;
    return First == Second
               ? 0
               : Chance(First) * Chance(Second) / (1 - Chance(First));
  }));
}

} // namespace
} // namespace streamexecutor::test
