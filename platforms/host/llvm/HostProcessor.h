/// \file
/// What generated code may use of the CPU and of the C library.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

enum class HostFeatures : std::uint8_t {
  /// All that this processor has.
  Native,
  /// Only what every processor of the architecture has, and no libmvec.
  Baseline
};

CodeTarget describeHostProcessor(HostFeatures Features);

/// The files that define what generated code calls.
std::vector<std::string> getMathLibraries();

} // namespace streamexecutor::detail
