/// \file
/// A generator's state, what its draws cost, and the calls that it refuses.

#include <complex>
#include <numbers>
#include <thread>

#include "RandomTest.h"
#include "Reference.h"

namespace streamexecutor::test {
namespace {

using random::Generator;
using random::Replacement;

using RandomGenerator = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(RandomGenerator);

TEST_P(RandomGenerator, ValuesAreFixedByTheCallAndNotByTheEvaluation) {
  Generator G(1);
  Array First = G.uniform(5);
  Array Second = G.uniform(5);
  G = Generator(2);
  EXPECT_EQ(realsOf(Second)[4], (Reference{1, 0, 2}.uniform(4, 24)));
  EXPECT_EQ(realsOf(First)[4], Reference{1}.uniform(4, 24));
}

TEST_P(RandomGenerator, CopiesAndRestoredStatesRepeatTheValues) {
  Generator G(1, 2);
  ASSERT_OK(G.normal(9));
  random::State Saved = G.getState();
  EXPECT_EQ(Saved, (random::State{1, 2, 3}));
  Generator Copy = G;
  Generator Assigned(5);
  Assigned = G;
  Reals Values = realsOf(G.uniform(5));
  EXPECT_NE(realsOf(G.uniform(5)), Values);
  EXPECT_EQ(realsOf(Copy.uniform(5)), Values);
  EXPECT_EQ(realsOf(Assigned.uniform(5)), Values);
  G.setState(Saved);
  EXPECT_EQ(realsOf(G.uniform(5)), Values);
}

TEST_P(RandomGenerator, OneSequenceRunsAcrossDevices) {
  Generator G(3);
  std::uint64_t Position = 0;
  for (const Device &Other : getAllDevices()) {
    Stream There = valueOf(Other.createStream());
    for (Stream *Current : {&stream(), &There}) {
      StreamScope Scope(*Current);
      Array Drawn = G.uniform(5);
      EXPECT_EQ(Drawn.getDevice(), Current->getDevice());
      EXPECT_EQ(realsOf(Drawn)[0], (Reference{3, 0, Position}.uniform(0, 24)));
      Position += 2;
    }
    Array Ones = ones(2).to(Other);
    EXPECT_EQ(Generator(G).normal(0, Ones, 2).getDevice(), Other);
    EXPECT_EQ(Generator(G).choice(Ones, 2).getDevice(), Other);
    if (Other != device()) {
      EXPECT_THAT(G.normal(ones(2), Ones, 2), failsWith("normal: ", "to()"));
    }
  }
}

TEST_P(RandomGenerator, EmptyAndOddShapesHaveTheirSize) {
  Generator G(4);
  EXPECT_TRUE(holds(G.integers(0, 10, {0, 1}), {0, 1}, {}));
  EXPECT_TRUE(holds(G.poisson(zeros({0, 1})), {0, 1}, {}));
  EXPECT_TRUE(holds(G.choice(zeros({0, 2}), 0), {0, 2}, {}));
  EXPECT_EQ(G.getState().Position, 0U);
  EXPECT_EQ(realsOf(G.normal({11, 5})).at(54),
            realsOf(Generator(4).normal(56))[54]);
  EXPECT_EQ(G.getState().Position, 14U);
}

using RandomMemory = ArrayTest;
SE_SWEEP_DRAWS(RandomMemory);

TEST_P(RandomMemory, EstimatesPiWithoutStoringThePoints) {
  constexpr int Count = 1 << 24;
  Meter Work(device());
  Generator G(5);
  Array X = G.uniform(Count);
  Array Y = G.uniform(Count);
  EXPECT_NEAR(4 * numberOf(countNonzero(X * X + Y * Y < 1)) / Count,
              std::numbers::pi, 2e-3);
  EXPECT_LT(Work.getPeakAddedBytes(), MiB);
  EXPECT_LE(Work.getLaunches(), 2);
}

using RandomCalls = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(RandomCalls);

TEST_P(RandomCalls, AStepWithNoiseIsOneLaunchOfOneKernel) {
  Generator G(6);
  Array X = stored(zeros(1000));
  X = stored(X + G.normal(0.5, 0.1, 1000));
  Meter Work(device());
  for (int Step = 1; Step <= 20; ++Step)
    X = stored(X + G.normal(Step, 0.1 * Step, 1000));
  EXPECT_EQ(Work.getLaunches(), 20);
  EXPECT_EQ(Work.getCompilations(), 0);
  EXPECT_EQ(Work.getAddedBytes(), 0);
}

TEST_P(RandomCalls, ADrawIsAnOrdinaryArray) {
  Generator G(7);
  Array Drawn = G.uniform(5);
  Array Earlier = Drawn + 0;
  Drawn(1) = 9;
  EXPECT_EQ(realsOf(Drawn)[1], 9);
  EXPECT_EQ(realsOf(Earlier)[1], Reference{7}.uniform(1, 24));

  Array Rates = stored(zeros(5));
  Array Counts = G.poisson(Rates);
  Rates += 100;
  EXPECT_TRUE(holds(Counts, {5}, Reals(5)));
}

TEST_P(RandomCalls, ThreadsDrawFromCopiesAtOnce) {
  Generator Shared(8);
  ASSERT_OK(Shared.uniform(4));
  Reals Found(4);
  std::vector<std::jthread> Threads;
  for (double &Last : Found)
    Threads.emplace_back([&, Own = makeStream()]() mutable {
      StreamScope Scope(Own);
      Generator G = Shared;
      for (int I = 0; I < 50; ++I)
        Last = getOrDie(G.uniform(4).toVector<double>())[0];
    });
  Threads.clear();
  EXPECT_EQ(Found, Reals(4, Reference{8, 0, 50}.uniform(0, 24)));
}

TEST_P(RandomCalls, TypesFollowTheArgumentOrElseTheParameters) {
  Generator G(9);
  EXPECT_EQ(G.normal(0.0, 1.0, 2).getDType(), DType::Float32);
  EXPECT_EQ(G.normal(iota(2), 1, 2).getDType(), DType::Float32);
  Array Doubles = ones(2, DType::Float64);
  Array Halves = ones(2, DType::Float16);
  EXPECT_EQ(G.normal(Halves, Doubles, 2).getDType(), DType::Float64);
  EXPECT_EQ(G.uniform(0, Halves, 2).getDType(), DType::Float16);
  EXPECT_EQ(G.exponential(Doubles, 2, DType::BFloat16).getDType(),
            DType::BFloat16);
  EXPECT_EQ(G.exponential(2, {}).getShape(), Shape());
  EXPECT_EQ(G.bernoulli(0.5).getDType(), DType::Bool);
  EXPECT_EQ(G.poisson(Halves).getDType(), DType::Int64);
  EXPECT_EQ(G.choice(3, 2).getDType(), DType::Int64);
  EXPECT_EQ(G.choice(zeros({3, 4}), {5, 6}).getShape(), Shape(5, 6, 4));
  EXPECT_TRUE(holds(G.uniform(3, 3, 2), {2}, {3, 3}));
  EXPECT_TRUE(holds(Generator(0).bits(2, DType::Int8), {2}, {-0x2B, -0x73}));
}

TEST_P(RandomCalls, AWalkRunsInAFewShortKernels) {
  constexpr int Steps = 400;
  Generator G(11);
  Meter Work(device());
  Array Position = zeros(4096);
  for (int Step = 0; Step < Steps; ++Step)
    Position = Position + G.normal(4096);
  EXPECT_NEAR(numberOf(var(Position)), Steps, 0.1 * Steps);
  // A kernel with dozens of draws takes many seconds to compile.
  EXPECT_GE(Work.getLaunches(), Steps / 4);
  EXPECT_LE(Work.getCompilations(), 8);
}

TEST_P(RandomCalls, ARefusedCallSaysWhyAndDoesNotAdvance) {
  Generator G(10);
  auto Refuses = [&](const Array &Result, const char *Start, const char *Rest) {
    EXPECT_THAT(Result, failsWith(Start, Rest));
    EXPECT_EQ(G.getState(), (random::State{10, 0, 0})) << Start << Rest;
  };
  Refuses(G.uniform(-1), "uniform: ", "(-1,)");
  Refuses(G.normal({1LL << 32, 1LL << 32, 4}), "normal: ", "4294967296");
  Refuses(G.uniform(4, DType::Int32), "uniform: ", "real float, not int32");
  Refuses(G.lognormal(4, DType::Complex64), "lognormal: ", "not complex64");
  Refuses(G.normal(4, static_cast<DType>(99)), "normal: ", "99");
  Refuses(G.uniform(2, 1, 4), "uniform: high - low", "not -1");
  Refuses(G.uniform(0, Infinity, 4), "uniform: high", "finite");
  Refuses(G.uniform(-3e38, 3e38, 4), "uniform: high - low", "float32");
  Refuses(G.uniform(0, 1e5, 4, DType::Float16), "uniform: high", "float16");
  Refuses(G.normal(NaN, 1, 4), "normal: the mean", "nan");
  Refuses(G.normal(0, -1, 4), "normal: the deviation", "not -1");
  Refuses(G.normal(std::complex(1.0), 1, 4), "normal: the mean", "real");
  Refuses(G.normal(zeros(3), 1, 4), "mean has shape (3,)", "to (4,)");
  Refuses(G.exponential(ones({2, 4}), 4), "exponential: ", "(2, 4)");
  Refuses(G.integers(3, 3, 4), "integers: ", "[3, 3) is empty");
  Refuses(G.integers(0, 257, 4, DType::UInt8), "[0, 257)", "uint8");
  Refuses(G.integers(-1, ~0ULL, 4, DType::UInt64, true),
          "[-1, 18446744073709551615]", "uint64");
  Refuses(G.integers(0, 1e6, 4), "integers: high", "integer");
  Refuses(G.integers(0, 2, 4, DType::Float32), "integers: ", "float32");
  Refuses(G.bits(4, DType::Bool), "bits: ", "bool");
  Refuses(G.bernoulli(1.5, 4), "bernoulli: ", "from 0 to 1, not 1.5");
  Refuses(G.poisson(-1, 4), "poisson: the rate", "not -1");
  Refuses(G.poisson(1e19, 4), "poisson: the rate", "1e18");
  Refuses(G.poisson(ones(4, DType::Complex64)), "poisson: ", "complex64");
  Refuses(G.permutation(-1), "permutation: ", "negative");
  Refuses(G.permutation(zeros({})), "permutation: ", "rank 0");
  Refuses(G.choice(0, 1), "choice: ", "no items");
  Refuses(G.choice(3, 4, Replacement::Without), "choice: ", "4 of 3");
  Refuses(G.choice(3, 2, Replacement::With, ones(2)), "(2,)", "3 items");
  Refuses(G.choice(2, 2, Replacement::Without, ones(2, DType::Complex64)),
          "choice: ", "complex64");

  Array Failed = reshape(zeros(3), 2);
  for (const Array &Result :
       {G.uniform(0, Failed, 4), G.normal(Failed, -1, 4), G.bernoulli(Failed),
        G.poisson(Failed), G.permutation(Failed), G.choice(Failed, 1),
        G.choice(3, 1, Replacement::With, Failed)})
    EXPECT_EQ(Result.getStatus().getMessage(), Failed.getStatus().getMessage());

  MemoryLimit Limit(device(), MiB);
  Refuses(G.permutation(1 << 24), "", "memory");
}

TEST_P(RandomCalls, BadElementsFailEveryRead) {
  Generator G(11);
  auto Read = [](const Array &A) { return A.toVector<double>(); };
  for (double Bad : {-1.0, NaN, Infinity}) {
    Array Values = asArray({0.5, 1.0, Bad}, DType::Float32);
    EXPECT_THAT(Read(G.poisson(Values)),
                failsWith("poisson: the rate", "element 2"));
    EXPECT_THAT(Read(G.bernoulli(Values)),
                failsWith("bernoulli: ", "element 2"));
    EXPECT_THAT(Read(sum(G.normal(0, Values, {4, 3}))),
                failsWith("normal: the deviation", "element 2"));
    EXPECT_THAT(Read(G.uniform(0, Values, 3)), failsWith("uniform: high"));
    EXPECT_THAT(Read(G.choice(iota(3), 2, Replacement::With, Values)),
                failsWith("choice: each weight", "element 2"));
  }
  EXPECT_THAT(Read(G.choice(iota(3), 2, Replacement::With, stored(zeros(3)))),
              failsWith("choice: all the weights are zero"));
  EXPECT_THAT(
      Read(G.choice(3, 2, Replacement::Without, asArray({-0.0, 1.0, 0.0}))),
      failsWith("choice: cannot pick 2", "positive weight"));
  EXPECT_OK(Read(G.uniform(3)));
}

} // namespace
} // namespace streamexecutor::test
