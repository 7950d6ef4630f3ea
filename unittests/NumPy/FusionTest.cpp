/// \file
/// An elementwise result has the same bits however it is computed.

#include <random>

#include "NumPy/OnDevice.h"

namespace streamexecutor::test {
namespace {

constexpr std::int64_t Rows = 67;
constexpr std::int64_t Columns = 37;

/// Stored, and between 0.1 and 0.9 in each part, so that no result is a NaN.
Array makeInput(DType Type, unsigned Seed) {
  std::mt19937 Engine(Seed);
  std::uniform_real_distribution<double> Part(0.1, 0.9);
  std::vector<std::complex<double>> Values(Rows * Columns);
  for (std::complex<double> &Value : Values)
    Value = {Part(Engine), Part(Engine)};
  Array Input = asArray(Values, {Rows, Columns}, Type);
  endTestIfError(eval(Input));
  return Input;
}

std::vector<std::complex<double>> read(const Array &A) {
  return valueOf(A.toVector<std::complex<double>>());
}

/// Holds all that a compiler might contract, reorder or keep too precisely.
template <typename Step>
Array compute(const Array &A, const Array &B, Step Then) {
  Array Sum = Then(Then(A * B) + A);
  Array Back = Then(Then(Sum + 100) + -100);
  return Then(Then(exp(Then(Back / 3))) * B);
}

/// The functions whose vector and scalar routines might round differently.
std::vector<Array> applyLibrary(const Array &X, bool IsSample) {
  std::vector<Array> Results = {
      exp(X),      exp2(X),       expm1(X),     log(X),    log2(X),
      log10(X),    log1p(X),      sin(X),       cos(X),    tan(X),
      asin(X),     acos(X),       atan(X),      sinh(X),   cosh(X),
      tanh(X),     asinh(X),      acosh(X + 1), atanh(X),  cbrt(X),
      erf(X),      erfc(X),       gamma(X),     lgamma(X), pow(X, 1.7),
      pow(1.7, X), atan2(X, 0.3), hypot(X, 0.3)};
  Results.resize(IsSample ? 4 : Results.size());
  endTestIfError(eval(Results));
  return Results;
}

class Fusion : public OnDevice {
protected:
  /// Each kernel costs OpenCL most of a second.
  static std::vector<DType> sample(std::vector<DType> Types) {
    Types.resize(isOn("OpenCL") ? 1 : Types.size());
    return Types;
  }
};
SE_TEST_ON_EVERY_DEVICE(Fusion);

TEST_P(Fusion, GivesTheBitsOfOneOperationAtATime) {
  for (DType Type : sample({DType::Float32, DType::Float16, DType::BFloat16,
                            DType::Float64, DType::Complex64})) {
    Array A = makeInput(Type, 1);
    Array B = makeInput(Type, 2);
    auto Stepwise = read(compute(A, B, [](Array X) {
      endTestIfError(eval(X));
      return X;
    }));
    std::uint64_t Before = device().getStatistics().KernelLaunches;
    auto Fused = read(compute(A, B, [](Array X) { return X; }));
    EXPECT_EQ(device().getStatistics().KernelLaunches, Before + 1) << Type;
    EXPECT_TRUE(Fused == Stepwise) << Type;
  }
}

TEST_P(Fusion, GivesTheSameBitsInEveryLayout) {
  using View = Array (*)(Array);
  const View Views[] = {
      [](Array X) { return transpose(X); },
      [](Array X) -> Array { return ravel(X)(Slice(None, None, -3)); },
      [](Array X) -> Array { return ravel(X)(Slice(1, 8)); },
      [](Array X) { return broadcastTo(X(Slice(), 0, NewAxis), {Rows, 64}); }};
  for (DType Type : sample({DType::Float32, DType::Float64})) {
    Array X = makeInput(Type, 3);
    std::vector<Array> Whole = applyLibrary(X, isOn("OpenCL"));
    for (const View &Take : std::span(Views, isOn("OpenCL") ? 2 : 4)) {
      std::vector<Array> Parts = applyLibrary(Take(X), isOn("OpenCL"));
      for (std::size_t I = 0; I < Parts.size(); ++I)
        EXPECT_TRUE(read(Parts[I]) == read(Take(Whole[I])))
            << Type << ", view " << &Take - Views << ", function " << I;
    }
  }
}

TEST_P(Fusion, GivesAReductionTheSameElements) {
  Array X = makeInput(DType::Float32, 4);
  auto Apply = [&] { return tanh(exp(X) * X - 1) + log(X); };
  Array Stored = Apply();
  ASSERT_OK(eval(Stored));
  EXPECT_EQ(read(max(Apply(), 1)), read(max(Stored, 1)));
}

} // namespace
} // namespace streamexecutor::test
