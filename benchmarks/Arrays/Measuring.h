/// \file
/// How ArrayBenchmark and SweepBenchmark time a result, and sum it up for
/// comparison with other libraries'.

#pragma once

#include <algorithm>
#include <complex>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "../Timing.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::bench {

/// Prints the failure, if there is one, so that other rows can go on.
inline bool tryToEvaluate(const std::string &Name, const Array &Result) {
  Error Failure = eval(Result);
  if (Failure)
    std::fprintf(stderr, "%s: %s\n", Name.c_str(),
                 Failure.getMessage().c_str());
  return !Failure;
}

/// The median milliseconds for a call, of five batches that each last about
/// `BatchMilliseconds`.
inline double findMilliseconds(const timing::Run &Each,
                               double BatchMilliseconds) {
  double Once = timing::timeCalls(Each, 1) / 1000;
  if (Once < 1)
    Once = timing::timeCalls(Each, 4) / 1000;
  int Count = std::clamp(static_cast<int>(BatchMilliseconds / Once), 1, 2000);
  std::vector<double> Times(Once < 10 ? 5 : 3);
  for (double &Time : Times)
    Time = timing::timeCalls(Each, Count) / 1000;
  return timing::findMedian(Times);
}

/// Prints two tab-separated fields: the size, and the real and imaginary parts
/// of the elements at the positions that samples.py names.
inline void printSamples(const Array &Result) {
  constexpr std::int64_t Count = 24;
  constexpr std::int64_t Stride = 2654435761;
  const Array Flat = ravel(Result);
  const std::int64_t Size = Flat.getSize();
  std::printf("%lld\t", static_cast<long long>(Size));
  for (std::int64_t I = 0; I < std::min(Count, Size); ++I) {
    auto Value = getOrDie(
        Flat(Size - 1 - (I * Stride % Size)).item<std::complex<double>>());
    std::printf("%.9g%+.9gj ", Value.real(), Value.imag());
  }
}

} // namespace streamexecutor::bench
