/// \file
/// Capture and replay of the libraries' routines.

#include "ArrayTest.h"
#include "streamexecutor/FFT.h"
#include "streamexecutor/Linalg.h"
#include "streamexecutor/Sparse.h"

namespace streamexecutor::test {
namespace {

class LibraryGraphs : public ArrayTest {
protected:
  /// Checks replays of `Function` against calls of it, on changing inputs and
  /// after the captured stream, with its handles and plans, has gone.
  void expectSameAsCalls(const Shape &Extents,
                         const std::function<Array(Array)> &Function) {
    Array Input = uploadNumbers(Extents);
    Array Result;
    Graph Step = valueOf(
        makeStream().capture([&] { return eval(Result = Function(Input)); }));
    for (unsigned Seed : {2, 3}) {
      Input.assign(uploadNumbers(Extents, DType::Float32, Seed));
      stream().thenReplay(Step);
      EXPECT_TRUE(isNear(Result, realsOf(Function(Input)), 1e-3));
    }
  }
};
SE_TEST_ON_EVERY_DEVICE(LibraryGraphs);

TEST_P(LibraryGraphs, Products) {
  Array Weights = uploadNumbers({65, 65}, DType::Float32, 9);
  expectSameAsCalls({65, 65},
                    [&](const Array &X) { return matmul(X, Weights); });
  if (!compilesSlowly())
    expectSameAsCalls({3, 65, 65}, [&](const Array &X) {
      return matmul(matmul(X, Weights) / 64, X);
    });
}

TEST_P(LibraryGraphs, Transforms) {
  expectSameAsCalls({3, 100}, [](const Array &X) { return real(fft::fft(X)); });
  if (compilesSlowly())
    return;
  expectSameAsCalls(
      {12, 30}, [](const Array &X) { return fft::irfft2(fft::rfft2(X) * 2); });
}

TEST_P(LibraryGraphs, APlanOutlivesItsCache) {
  if (compilesSlowly())
    GTEST_SKIP() << "the plans are the host's";
  Array Input = stored(astype(uploadNumbers(1000), DType::Complex64));
  Array Result;
  Graph Step =
      valueOf(stream().capture([&] { return eval(Result = fft::fft(Input)); }));
  for (int Length = 2; Length < 80; ++Length)
    EXPECT_OK(fft::fft(Input(Slice(0, Length))));
  stream().thenReplay(Step);
  EXPECT_TRUE(isNear(real(Result), realsOf(real(fft::fft(Input))), 1e-3));
}

TEST_P(LibraryGraphs, ASparseMatrixIsAConstantThatACaptureLeavesWhole) {
  if (compilesSlowly())
    GTEST_SKIP() << "nothing here depends on the platform";
  auto Make = [] {
    return sparse::fromCOO(asArray({0, 1}), asArray({1, 0}),
                           asArray({2.0F, 3.0F}), {2, 2});
  };
  const sparse::Matrix Swap = Make();
  const Array X = asArray({1.0F, 10.0F});
  EXPECT_THAT(stream().capture([&] {
    consumeError(eval(sparse::matmul(X, Swap)));
    return make_error("given up");
  }),
              failsWith());
  EXPECT_TRUE(holds(sparse::matmul(X, Swap), 2, {30, 2}));
  EXPECT_THAT(stream().capture([&] { return Swap.withValues(X).getStatus(); }),
              failsWith("sparse matrix", "cannot be captured"));
}

TEST_P(LibraryGraphs, SparseWorkThatWaitsIsRefused) {
  const sparse::Matrix A = sparse::fromCOO(asArray({0, 1}), asArray({0, 1}),
                                           asArray({2.0F, 4.0F}), {2, 2});
  EXPECT_THAT(stream().capture([&] { return matmul(A, A).getStatus(); }),
              failsWith("cannot be captured"));
  auto Solve = [&](Array B) { return solveTriangular(A, B, Triangle::Lower); };
  ASSERT_OK(eval(Solve(ones(2))));
  if (isOn("host"))
    expectSameAsCalls(2, Solve);
  else
    EXPECT_THAT(stream().capture([&] { return eval(Solve(ones(2))); }),
                failsWith("cannot be captured"));
}

TEST_P(LibraryGraphs, ACapturedSampledProductIsNoOperand) {
  if (compilesSlowly())
    GTEST_SKIP() << "nothing here depends on the platform";
  const sparse::Matrix Pattern =
      sparse::fromCOO(asArray({0}), asArray({1}), asArray({1.0F}), {2, 2});
  const Array X = stored(ones({2, 2}));
  sparse::Matrix Sampled;
  Graph Step = valueOf(
      stream().capture([&] { Sampled = sampledMatmul(X, X, Pattern); }));
  stream().thenReplay(Step);
  EXPECT_TRUE(holds(Sampled.getValues(), 1, {2}));
  EXPECT_THAT(sparse::matmul(X, Sampled), failsWith("replay", "withValues"));
  EXPECT_TRUE(holds(sparse::matmul(X, Sampled.withValues(Sampled.getValues())),
                    {2, 2}, {0, 2, 0, 2}));
}

TEST_P(LibraryGraphs, SolversAreReplayedOnTheHostAndRefusedElsewhere) {
  Array Matrix = asArray({2.0F, 0.0F, 0.0F, 4.0F}, {2, 2});
  Array Solution;
  auto Solve = [&] {
    return eval(Solution = linalg::solve(Matrix, asArray({2.0F, 4.0F})));
  };
  Expected<Graph> Step = stream().capture(Solve);
  if (!isOn("host")) {
    EXPECT_THAT(Step, failsWith("cannot be captured"));
    EXPECT_OK(Solve());
    EXPECT_TRUE(isNear(Solution, {1, 1}));
    return;
  }
  Matrix(0, 0) = 0;
  stream().thenReplay(*Step);
  EXPECT_THAT(Solution.toVector<float>(), failsWith("singular"));
  Matrix(0, 0) = 1;
  stream().thenReplay(*Step);
  EXPECT_TRUE(isNear(Solution, {2, 1}));
}

} // namespace
} // namespace streamexecutor::test
