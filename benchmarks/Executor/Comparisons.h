/// \file
/// Pieces of work, each written once for the driver and once for the library.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "streamexecutor/Device.h"

namespace streamexecutor::benchmarks {

/// Does the work that many times, checks the result, and gives the seconds
/// taken by the work alone. A wrong result ends the process.
using Workload = std::function<double(std::int64_t Count)>;

struct Comparison {
  std::string Name;
  /// What one piece of work moves; 0 to compare times rather than rates.
  std::size_t ByteCount;
  /// The library's figure over the driver's: the most for a time, the least for
  /// a rate.
  double Target;
  /// How many pieces make one sample.
  std::int64_t Count;
  int SampleCount;
  Workload Driver;
  Workload Library;
};

/// `GPU` is CUDA device 0. The workloads must run on the calling thread.
std::vector<Comparison> makeComparisons(const Device &GPU);

} // namespace streamexecutor::benchmarks
