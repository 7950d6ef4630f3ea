/// \file
/// What the schedulers ask about a region whose loops have been simplified.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "Codegen/LoopNest.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

/// The least that a GPU's memory moves, and a line of its caches.
inline constexpr std::int64_t SectorBytes = 32;
inline constexpr std::int64_t LineBytes = 128;

constexpr std::int64_t divideUp(std::int64_t A, std::int64_t B) {
  return (A + B - 1) / B;
}
constexpr std::int64_t roundUp(std::int64_t A, std::int64_t B) {
  return divideUp(A, B) * B;
}
constexpr std::int64_t powerAbove(std::int64_t A) {
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(A)));
}
constexpr std::int64_t powerBelow(std::int64_t A) {
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(A)));
}

/// Schedule::HeldVectors is rounded up to a multiple of this, so that similar
/// rows share a kernel. Only that many at the end can lie outside the row.
constexpr std::int64_t getHeldGranule(std::int64_t Vectors) {
  return (powerAbove(Vectors) + 7) / 8;
}

class RegionTraits {
public:
  RegionTraits(Region &R, const CodeTarget &Target);

  /// Groups of one thread, with SIMD registers for vectors.
  bool isSIMD() const { return Target.GroupSize == 1; }
  std::int64_t getExtent(int Dimension) const {
    return R.Numbers.Extents[Dimension];
  }
  /// Whether a port moves enough memory to matter to the schedule.
  bool isMajor(const Port &P) const {
    return countTraffic(P) >= std::max<std::int64_t>(MostTouched / 4, 1);
  }
  /// The elements that a port moves or draws; 0 if it never matters.
  std::int64_t countTraffic(const Port &P) const;
  /// Of the ports that are not outputs. May be null.
  const Port *findLargestSource() const;
  /// Whether running an iteration twice would change the result.
  bool isInPlace() const;
  /// The widest vectors along a dimension that every port can take.
  int findWidth(int Dimension) const;
  /// The same for one port, on a GPU.
  std::int64_t findAlignment(std::size_t PortIndex, int Dimension) const;
  /// Shares the items out. Each has about this many elements.
  void setItems(std::int64_t Items, std::int64_t ElementsEach);

  Region &R;
  const CodeTarget &Target;
  Schedule &Plan;
  int Inner;
  std::int64_t OuterElements = 1;
  std::int64_t RowElements = 1;
  /// Roughly the instructions for each element of the outer and row loops.
  std::int64_t Cost = 0;
  std::int64_t MostTouched = 1;
  int WidestBytes = 1;
  /// The bytes that each element reads.
  int InputBytes = 0;
  /// For SIMD, the width at which random blocks fill a register; else 0.
  int DrawWidth = 0;
};

void scheduleMap(RegionTraits &Traits);
void scheduleScan(RegionTraits &Traits);
bool scheduleReduce(RegionTraits &Traits);
/// For a reduction or a scan that has been scheduled: sets a staged port.
void considerStaging(RegionTraits &Traits);
/// For a map without vectors: sets a skew of at most `Most`, if an output's
/// rows need one.
void considerSkew(RegionTraits &Traits, std::int64_t Most);

} // namespace streamexecutor::detail
