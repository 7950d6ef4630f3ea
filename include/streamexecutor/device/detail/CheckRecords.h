/// \file
/// What a GPU's failing thread and the library share. Not for direct use.

#pragma once

#include "streamexecutor/device/detail/Basics.h"

namespace streamexecutor::device::detail {

/// The low bits of a launch's dynamic shared size are its tag. An odd tag names
/// a slot, so ordinary sizes name none.
/// NVRTC would give each module a copy of a `constexpr` variable.
enum : unsigned {
  CheckSlotCount = 128,
  CheckTagMask = (2 * CheckSlotCount) - 1
};
SE_DETAIL_ANYWHERE constexpr unsigned getCheckTag(unsigned Slot) {
  return (2 * Slot) + 1;
}

/// In device memory, where atomics are fast.
struct CheckLabel {
  unsigned IsClaimed;
  unsigned Kernel;
  unsigned long long Epoch;
};

/// In host memory. A text that fills its array has no NUL.
struct CheckReport {
  /// Written last.
  unsigned long long Epoch;
  unsigned long long LaunchNumber;
  unsigned Kernel;
  int Line;
  unsigned Block[3];
  unsigned Thread[3];
  char Message[256];
  char File[208];
};

struct CheckTables {
  CheckLabel *Labels;
  CheckReport *Reports;
};

} // namespace streamexecutor::device::detail
