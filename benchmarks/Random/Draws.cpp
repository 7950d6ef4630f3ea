/// \file
/// The workloads of RandomBenchmark, which is timed as ArrayBenchmark is.

#include <cmath>
#include <numbers>

#include "../Arrays/Workloads.h"
#include "streamexecutor/Random.h"

namespace streamexecutor::bench {
namespace {

/// Whether the last elements have about this mean and variance.
bool hasMoments(const Array &Drawn, double Mean, double Variance) {
  constexpr int Count = 1 << 16;
  double Sum = 0;
  double Squares = 0;
  for (double Value : getOrDie(Drawn(Slice(-Count, None)).toVector<double>())) {
    Sum += Value - Mean;
    Squares += (Value - Mean) * (Value - Mean);
  }
  return std::abs(Sum) < 5 * std::sqrt(Variance * Count) &&
         std::abs(Squares / Count / Variance - 1) < 0.06;
}

} // namespace

void forEachWorkload(std::int64_t Divisor, bool Sweep,
                     const std::function<void(const Workload &)> &Measure) {
  random::Generator G(1);
  std::int64_t N = (1 << 28) / Divisor;
  auto Add = [&](const char *Name, double Mean, double Variance,
                 const std::function<Array()> &Run) {
    Array Pending = Run();
    std::size_t Bytes = Pending.getSize() * getByteCount(Pending.getDType());
    Pending = {};
    Measure({Name, static_cast<double>(Bytes), Run, [=](const Array &Drawn) {
               return hasMoments(Drawn, Mean, Variance);
             }});
  };
  Add("uniform", 0.5, 1.0 / 12, [&] { return G.uniform(N); });
  Add("normal", 0, 1, [&] { return G.normal(N); });
  Add("exponential", 1, 1, [&] { return G.exponential(N); });
  Add("integers", 499.5, 1e6 / 12, [&] { return G.integers(0, 1000, N); });
  Measure({"pi", 0,
           [&] {
             Array X = G.uniform(N);
             Array Y = G.uniform(N);
             return countNonzero(X * X + Y * Y < 1);
           },
           [&](const Array &Hits) {
             double Share =
                 getOrDie(Hits.item<double>()) / static_cast<double>(N);
             return std::abs(4 * Share - std::numbers::pi) < 3e-3;
           }});
  if (!Sweep)
    return;
  Add("uniform/odd", 0.5, 1.0 / 12, [&] { return G.uniform(N - 1); });
  Add("uniform/float16", 0.5, 1.0 / 12,
      [&] { return G.uniform(N, DType::Float16); });
  Add("uniform/float64", 0.5, 1.0 / 12,
      [&] { return G.uniform(N, DType::Float64); });
  Add("normal/float64", 0, 1, [&] { return G.normal(N, DType::Float64); });
  Add("normal/scaled", 3, 4, [&] { return G.normal(3, 2, N); });
  Add("bernoulli", 0.25, 0.1875, [&] { return G.bernoulli(0.25, N); });
  std::int64_t Few = N / 16;
  Add("poisson/4", 4, 4, [&] { return G.poisson(4, Few); });
  Add("poisson/100", 100, 100, [&] { return G.poisson(100, Few); });
  auto Size = static_cast<double>(Few);
  Add("permutation", Size / 2, Size * Size / 12,
      [&] { return G.permutation(Few); });
}

} // namespace streamexecutor::bench
