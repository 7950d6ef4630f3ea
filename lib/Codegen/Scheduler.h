/// \file
/// Chooses how a region's loops are spread over a target's threads. The choice
/// depends on the region and the target alone, so results repeat.

#pragma once

#include "Codegen/LoopNest.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

/// The longest reduction that is nested in another, within one thread.
inline constexpr std::int64_t MaxSerialExtent = 32;

/// The most parts, of up to 8 bytes each, that a reduction's state has.
inline constexpr std::size_t MaxStateParts = 4;

/// Simplifies the loops, then fills in the schedule and its numbers. Gives
/// false if the rows are too few to keep the device busy but cannot be split,
/// because a pass over them needs the result of another.
[[nodiscard]] bool schedule(Region &R, const CodeTarget &Target);

/// Turns the first kernel of a split reduction into the second.
void scheduleFinish(Region &R, const CodeTarget &Target);

/// Passes the serial extents as arguments. Gives whether any was fixed.
bool generalize(KernelStructure &Structure);

} // namespace streamexecutor::detail
