/// \file
/// Schedules regions that have a scan.

#include <algorithm>
#include <cstdlib>

#include "Codegen/RegionTraits.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {
namespace {

/// Fewer neighbouring rows than this leave most of a memory sector unused.
constexpr std::int64_t FewestColumns = 4;
/// A multiple of what any group takes in one step along a row.
constexpr std::int64_t LongestStep = 4096;

bool shouldFollowRow(const RegionTraits &T) {
  if (T.RowElements < (T.isSIMD() ? 16 : 4))
    return false;
  if (T.OuterElements == 1 ||
      (!T.isSIMD() && T.getExtent(T.Inner) < FewestColumns &&
       T.RowElements > MaxSerialExtent))
    return true;
  auto GetStride = [&](const Port &P, int Dimension) {
    return std::abs(T.R.Numbers.getStride(P.Walk, Dimension));
  };
  // An input may be transposed; the output decides then.
  for (auto P = T.R.Structure.Ports.rbegin(); P != T.R.Structure.Ports.rend();
       ++P)
    if (T.isMajor(*P) && GetStride(*P, T.Inner) && GetStride(*P, T.Inner + 1))
      return GetStride(*P, T.Inner + 1) < GetStride(*P, T.Inner);
  return false;
}

void followRow(RegionTraits &T) {
  Schedule &Plan = T.Plan;
  std::int64_t Width = std::min<std::int64_t>(
      {T.findWidth(T.Inner + 1), 16, powerBelow(T.RowElements)});
  Plan.Width = Width;
  if (T.isSIMD())
    return;
  std::int64_t Elements = T.Cost > 64 ? 4 : T.WidestBytes > 4 ? 8 : 16;
  std::int64_t Unroll = std::clamp<std::int64_t>(Elements / Width, 1, 8);
  std::int64_t Lanes = Plan.GroupSize;
  // A lone row's length is not left to pick kernels.
  if (T.OuterElements > 1) {
    std::int64_t Vectors = T.R.ScanSplit / Width;
    // Lanes cover a line of the cache, unless the row is of the kind to stage.
    std::int64_t Fewest = Width > 1 ? 32 / Width : 4;
    Lanes = std::clamp(powerAbove(divideUp(Vectors, Unroll)),
                       std::min({powerAbove(Vectors), Fewest, Lanes}), Lanes);
    Unroll = std::min(Unroll, divideUp(Vectors, Lanes));
  }
  Plan.Lanes = Lanes;
  Plan.Unroll = Unroll;
}

void crossRows(RegionTraits &T) {
  Schedule &Plan = T.Plan;
  std::int64_t Extent = T.getExtent(T.Inner);
  // A CPU takes several cache lines from each row that it steps to.
  std::int64_t Width = T.isSIMD()
                           ? std::min(256 / std::max(T.WidestBytes, 4), 32)
                           : std::min(T.findWidth(T.Inner), 4);
  Plan.HasTail = T.isSIMD() && !T.isInPlace();
  Plan.Width =
      std::min(Width, Plan.HasTail ? powerBelow(Extent) : Extent & -Extent);
  Plan.Unroll = T.isSIMD() || T.Cost > 64 ? 1 : Plan.Width > 1 ? 4 : 8;
}

} // namespace

std::int64_t chooseScanSplit(std::int64_t Before, std::int64_t Length,
                             std::int64_t After, const CodeTarget &Target) {
  // Splitting reads the input twice, so rows are cut only if they are too few.
  std::int64_t Rows = Before * After;
  std::int64_t Split = Length;
  if (Target.GroupSize == 1) {
    if (Before * divideUp(After, 32) < 32 && Rows * Length > (1 << 17))
      Split = std::max<std::int64_t>((1 << 15) / powerAbove(After), 1024);
  } else if (After < FewestColumns) {
    // A group that takes a single step has all its loads in flight at once.
    if (2 * Rows * Target.GroupSize < Target.ResidentThreads &&
        Length > 4 * LongestStep)
      Split = LongestStep;
  } else if (2 * Rows < Target.ResidentThreads && Length > 256) {
    Split = roundUp(divideUp(Length, 8 * Target.ResidentThreads / Rows), 64);
  }
  return std::min(Split, Length);
}

void scheduleScan(RegionTraits &T) {
  Schedule &Plan = T.Plan;
  RegionNumbers &Numbers = T.R.Numbers;
  Plan.Method = Schedule::Algorithm::Scan;
  Plan.IsAlongRow = shouldFollowRow(T);
  if (Plan.IsAlongRow)
    followRow(T);
  else
    crossRows(T);

  std::int64_t Extent = T.getExtent(T.Inner);
  std::int64_t Across = Plan.IsAlongRow ? 1 : Plan.Width;
  std::int64_t Count = T.OuterElements / Extent * divideUp(Extent, Across);
  std::int64_t Splits = divideUp(T.RowElements, T.R.ScanSplit);
  Numbers[Tiling::RowLength] = T.RowElements;
  Numbers[Tiling::Splits] = Splits;
  Numbers[Tiling::SplitLength] = T.R.ScanSplit;
  Numbers[Tiling::InnerCount] = divideUp(Extent, Across);
  Numbers[Tiling::OuterCount] = Numbers[Tiling::PaddedOuterCount] = Count;
  T.setItems(divideUp(Count * Splits, Plan.GroupSize / Plan.Lanes),
             T.R.ScanSplit * Across);
}

} // namespace streamexecutor::detail
