/// \file
/// Array programs, written as a user would write them, each with a check.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "streamexecutor/Array.h"

namespace streamexecutor::bench {

struct Workload {
  std::string Name;
  /// What any implementation must read and write; 0 if arithmetic dominates.
  double Bytes = 0;
  std::function<Array()> Run;
  /// Compares the end of a result with a plain loop over the inputs.
  std::function<bool(const Array &)> Check;
};

/// Gives each workload to `Measure` while its inputs exist. The sizes are those
/// of docs/performance.md, divided by `Divisor`, a power of four. With `Sweep`,
/// also awkward shapes, offsets and types.
void forEachWorkload(std::int64_t Divisor, bool Sweep,
                     const std::function<void(const Workload &)> &Measure);

/// The part of that which scans, sorts, gathers and scatters. The arrays have a
/// square number of elements, uniform in [0.5, 1.5).
void forEachAlgorithm(const Array &X, const Array &Y, bool Sweep,
                      const std::function<void(const Workload &)> &Measure);

} // namespace streamexecutor::bench
