/// \file
/// Prices European call options and averages the prices, on the best device.
/// The formula is written once, for arrays and for plain numbers; on arrays its
/// two dozen operations become one kernel.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <random>
#include <vector>

#include "streamexecutor/Array.h"

namespace se = streamexecutor;

template <typename T>
T priceCall(const T &Spot, const T &Strike, const T &Years) {
  using std::erf, std::exp, std::log, std::sqrt;
  constexpr double Rate = 0.02;
  constexpr double Volatility = 0.3;
  auto Normal = [](const T &X) -> T {
    return (1 + erf(X * (1 / std::numbers::sqrt2))) * 0.5;
  };
  T Spread = Volatility * sqrt(Years);
  T Above = (log(Spot / Strike) + Rate * Years) / Spread + Spread * 0.5;
  return (Spot * Normal(Above)) -
         (Strike * exp(-Rate * Years) * Normal(Above - Spread));
}

int main() {
  constexpr std::size_t Count = 1 << 24;
  std::minstd_rand Random;
  auto Draw = [&](float Low, float High) {
    std::uniform_real_distribution<float> Uniform(Low, High);
    std::vector<float> Values(Count);
    for (float &Each : Values)
      Each = Uniform(Random);
    return Values;
  };
  std::vector<float> Spots = Draw(50, 150);
  std::vector<float> Strikes = Draw(50, 150);
  std::vector<float> Terms = Draw(0.25F, 5);

  se::Device Device = se::getCurrentDevice();
  se::Array Spot = se::asArray(Spots);
  se::Array Strike = se::asArray(Strikes);
  se::Array Years = se::asArray(Terms);
  auto Price = [&] {
    se::Array Prices = priceCall(Spot, Strike, Years);
    se::Array Mean = se::mean(Prices);
    dieIfError(se::eval(Prices, Mean));
    return Mean;
  };

  // The first time also compiles the kernels, or finds them on disk.
  double Mean = getOrDie(Price().item<double>());
  std::uint64_t Kernels = Device.getStatistics().KernelLaunches;

  constexpr int Repeats = 20;
  auto Start = std::chrono::steady_clock::now();
  for (int I = 0; I < Repeats; ++I)
    Price();
  dieIfError(se::synchronize());
  std::chrono::duration<double> Time =
      (std::chrono::steady_clock::now() - Start) / Repeats;

  double Expected = 0;
  for (std::size_t I = 0; I < Count; ++I)
    Expected += priceCall<double>(Spots[I], Strikes[I], Terms[I]) / Count;
  bool Agrees = std::abs(Mean - Expected) <= 1e-5 * Expected;

  std::printf("device      %s (%s)\n", Device.getName().c_str(),
              Device.getPlatform()->getName().c_str());
  std::printf(
      "mean price  %.4f over %zu options; a plain loop gives %.4f: %s\n", Mean,
      Count, Expected, Agrees ? "right" : "WRONG");
  std::printf("kernels     %d, for the prices and their mean\n",
              static_cast<int>(Kernels));
  std::printf("bandwidth   %.1f GB/s (%.3f ms)\n",
              4 * sizeof(float) * Count / Time.count() / 1e9,
              Time.count() * 1e3);
  return Agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
