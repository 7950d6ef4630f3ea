/// \file
/// Estimates pi from the share of random points that fall within a circle. The
/// points are made inside the kernel that counts them, so they take no memory.
///
///     MonteCarloPi [POINTS]

#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numbers>

#include "streamexecutor/Random.h"

namespace se = streamexecutor;

static double estimatePi(se::random::Generator &Random, std::int64_t Points) {
  se::Array X = Random.uniform(Points);
  se::Array Y = Random.uniform(Points);
  se::Array Hits = se::countNonzero(X * X + Y * Y < 1);
  return 4 * getOrDie(Hits.item<double>()) / static_cast<double>(Points);
}

static bool parseCount(const char *Text, std::int64_t &Count) {
  const char *End = Text + std::strlen(Text);
  auto [Stop, Failure] = std::from_chars(Text, End, Count);
  return Failure == std::errc() && Stop == End && Count > 0;
}

int main(int Argc, char **Argv) {
  se::Device Device = se::getCurrentDevice();
  bool IsGPU = Device.getDescription().Kind == se::DeviceKind::GPU;
  std::int64_t Points = std::int64_t{1} << (IsGPU ? 32 : 26);
  if (Argc > 2 || (Argc == 2 && !parseCount(Argv[1], Points))) {
    std::fputs("usage: MonteCarloPi [POINTS], a positive integer\n", stderr);
    return EXIT_FAILURE;
  }

  // The first time also compiles the kernels, or finds them on disk.
  se::random::Generator Random(2718);
  estimatePi(Random, Points);
  auto Start = std::chrono::steady_clock::now();
  double Pi = estimatePi(Random, Points);
  std::chrono::duration<double, std::milli> Time =
      std::chrono::steady_clock::now() - Start;

  using std::numbers::pi;
  double Deviation = std::sqrt(pi * (4 - pi) / static_cast<double>(Points));
  std::uint64_t Peak = Device.getStatistics().PeakBytesInUse;
  std::printf("device  %s (%s)\n", Device.getName().c_str(),
              Device.getPlatform()->getName().c_str());
  std::printf("pi      %.6f +- %.6f, from %" PRId64 " points in %.1f ms\n", Pi,
              Deviation, Points, Time.count());
  std::printf("memory  %" PRIu64 " bytes in use at the peak\n", Peak);
  return std::abs(Pi - pi) < 5 * Deviation && Peak < 16 << 20 ? EXIT_SUCCESS
                                                              : EXIT_FAILURE;
}
