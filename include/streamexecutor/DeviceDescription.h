/// \file
/// What a device is, and what it has done.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "streamexecutor/LaunchDimensions.h"

namespace streamexecutor {

enum class DeviceKind : std::uint8_t { CPU, GPU, Other };

/// Facts that stay fixed while the process runs.
struct DeviceDescription {
  std::string Name;
  std::string Vendor;
  std::string DriverVersion;
  DeviceKind Kind = DeviceKind::Other;
  /// 0.0 on devices that do not run CUDA.
  int ComputeCapabilityMajor = 0;
  int ComputeCapabilityMinor = 0;
  /// Multiprocessors, or the host's worker threads.
  std::int64_t ComputeUnitCount = 1;
  /// Threads that run in lockstep.
  std::int64_t WarpSize = 1;
  std::int64_t MaxThreadsPerBlock = 1;
  BlockDimensions MaxBlockDimensions;
  GridDimensions MaxGridDimensions;
  std::size_t TotalMemoryBytes = 0;
  std::size_t MaxSharedBytesPerBlock = 0;
  /// A slice passed to a kernel must start at a multiple of this many bytes.
  std::size_t SliceAlignmentBytes = 1;
  /// The highest StreamOptions::Priority that has an effect.
  int MaxStreamPriority = 0;
  bool HasFloat64 = true;
  bool HasManagedMemory = false;
};

/// Counters since the process started. Bytes are those of the caching pool:
/// managed, adopted and host memory is not counted.
struct DeviceStatistics {
  std::uint64_t KernelLaunches = 0;
  /// Runs of a compiler on source text; cache hits do not count.
  std::uint64_t KernelCompilations = 0;
  /// What live allocations asked for.
  std::uint64_t BytesInUse = 0;
  std::uint64_t PeakBytesInUse = 0;
  /// What the pool holds of the device's memory, its cache included.
  std::uint64_t BytesReserved = 0;
};

} // namespace streamexecutor
