/// \file
/// Schedules regions that have row reductions.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "Codegen/RegionTraits.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {
namespace {

using Stage = Schedule::Stage;

/// Below this many elements, a second launch costs more than it gains.
constexpr std::int64_t SmallestSplitWork = 1 << 16;

class ReduceScheduler {
public:
  explicit ReduceScheduler(RegionTraits &T)
      : T(T), Plan(T.Plan), Numbers(T.R.Numbers),
        RowInner(Plan.OuterRank + Plan.RowRank - 1),
        Largest(T.findLargestSource()) {
    const KernelStructure &Structure = T.R.Structure;
    thread_local std::vector<std::uint8_t> Phases;
    findPhases(Structure.Values, Phases);
    for (const Port &P : Structure.Ports)
      if (P.Role == Port::Kind::Output)
        HasOnePass &= Phases[P.Value] + moves(P, RowInner) <= 1;
  }

  bool scheduleFirst() {
    Plan.Method = Schedule::Algorithm::Reduce;
    if (shouldBundleRows())
      Plan.BundledRows = T.getExtent(T.Inner);
    Plan.IsAlongRow = shouldFollowRow();
    if (Plan.IsAlongRow && !HasOnePass && writesAcrossRows())
      return false;
    Numbers[Tiling::RowLength] = T.RowElements;
    Numbers[Tiling::RowInnerCount] = T.getExtent(RowInner);
    Numbers[Tiling::OuterElements] = T.OuterElements;
    std::int64_t Splits = 0;
    if (T.isSIMD())
      Splits = Plan.IsAlongRow ? followRowInSIMD() : crossRowsInSIMD();
    else
      Splits = Plan.IsAlongRow ? followRowInThreads() : crossRowsInThreads();
    if (Splits == 0)
      return false;

    std::int64_t Length = Numbers[Tiling::RowLength];
    std::int64_t Each = Length;
    if (Splits > 1) {
      Plan.Part = Stage::Partial;
      Each = roundUp(divideUp(Length, Splits),
                     Plan.Lanes * Plan.Unroll *
                         (Plan.IsAlongRow ? Plan.Width : 1));
      Splits = divideUp(Length, Each);
    }
    Numbers[Tiling::Splits] = Splits;
    Numbers[Tiling::SplitLength] = Each;
    Numbers[Tiling::StateBytes] = roundUp(Splits * T.OuterElements * 8, 256);
    shareOut(Splits, Each);
    return true;
  }

  void scheduleSecond() {
    std::int64_t Splits = Numbers[Tiling::Splits];
    Plan.Part = Stage::Finish;
    Plan.IsAlongRow = false;
    Plan.BundledRows = 1;
    if (Plan.Method != Schedule::Algorithm::ColumnSums) {
      Plan.Unroll = 4;
      Plan.Width = 1;
      Plan.HasTail = false;
      Plan.Lanes = 1;
      Plan.GroupSize = T.Target.GroupSize;
      if (!T.isSIMD() && !T.R.IsOrdered) {
        std::int64_t Slots =
            std::min<std::int64_t>(powerAbove(T.OuterElements), 32);
        // Few groups run here, so each lane's chain of loads must be short.
        constexpr std::int64_t LongestChain = 32;
        if (Slots > 4 && Splits * Slots > LongestChain * T.Target.GroupSize)
          Slots = 4;
        Plan.GroupSize =
            Slots < 32 ? T.Target.MaxGroupSize : T.Target.GroupSize;
        Plan.Lanes = Plan.GroupSize / Slots;
      }
    }
    shareOut(1, Splits);
  }

private:
  bool moves(const Port &P, int Dimension) const {
    return Numbers.getStride(P.Walk, Dimension) != 0;
  }

  bool liesAlongRow(const Port &P, int RatherThan) const {
    return std::abs(Numbers.getStride(P.Walk, RowInner)) <
           std::abs(Numbers.getStride(P.Walk, RatherThan));
  }

  /// Whether a large output lies across long rows, as only tiles write well.
  bool writesAcrossRows() const {
    return T.OuterElements >= 64 && T.RowElements >= 64 &&
           T.OuterElements * T.RowElements >= 16 * SmallestSplitWork &&
           std::ranges::any_of(T.R.Structure.Ports, [&](const Port &P) {
             return P.Role == Port::Kind::Output && moves(P, RowInner) &&
                    Numbers.getStride(P.Walk, T.Inner) == 1;
           });
  }

  /// Whether each step along the row picks a run of a table that lies across.
  bool gathersWholeLines() const {
    constexpr std::int64_t ShortestLine = 4;
    return T.getExtent(T.Inner) >= ShortestLine &&
           (!Largest || !moves(*Largest, T.Inner) ||
            !moves(*Largest, RowInner)) &&
           std::ranges::any_of(T.R.Structure.Ports, [&](const Port &P) {
             return P.Role == Port::Kind::Table && !moves(P, RowInner) &&
                    Numbers.getStride(P.Walk, T.Inner) == 1;
           });
  }

  /// Whether long rows come in twos to fours that differ in only some inputs,
  /// as the components of a force do.
  bool shouldBundleRows() const {
    constexpr std::int64_t MostRows = 4;
    const std::vector<Port> &Ports = T.R.Structure.Ports;
    return !T.isSIMD() && HasOnePass && T.getExtent(T.Inner) <= MostRows &&
           T.Inner > 0 && T.RowElements >= 2 * Plan.GroupSize &&
           T.Cost <= 128 &&
           std::ranges::any_of(Ports,
                               [&](const Port &P) {
                                 return P.isInput() && moves(P, RowInner) &&
                                        !moves(P, T.Inner);
                               }) &&
           std::ranges::none_of(Ports, [&](const Port &P) {
             return P.isOutput() && moves(P, RowInner);
           });
  }

  /// Threads or lanes should lie where the largest input's elements do.
  bool shouldFollowRow() const {
    if (T.R.IsOrdered)
      return false;
    if (T.OuterElements == 1)
      return true;
    if (T.isSIMD() && T.getExtent(RowInner) < T.Target.VectorBytes / 4)
      return false;
    if (gathersWholeLines())
      return false;
    if (Plan.BundledRows > 1)
      return (moves(*Largest, RowInner) && moves(*Largest, T.Inner - 1))
                 ? liesAlongRow(*Largest, T.Inner - 1)
                 : countOuterVectors() < Plan.GroupSize;
    if (!Largest)
      return T.RowElements > MaxSerialExtent;
    if (!moves(*Largest, RowInner))
      return T.OuterElements < T.RowElements;
    return !moves(*Largest, T.Inner) || liesAlongRow(*Largest, T.Inner);
  }

  int chooseUnroll(int Usual) const {
    Usual = Plan.BundledRows > 1 ? 4 : Usual;
    return T.Cost > 256 ? 1 : std::min(Usual, T.Cost > 32 ? 2 : Usual);
  }

  std::int64_t countOuterVectors() const {
    std::int64_t Extent = T.getExtent(T.Inner);
    return T.OuterElements / Extent * divideUp(Extent, getOuterStep());
  }

  std::int64_t getOuterStep() const {
    if (Plan.Method == Schedule::Algorithm::ColumnSums)
      return Plan.TileSide;
    return Plan.BundledRows * (Plan.IsAlongRow ? 1 : Plan.Width);
  }

  void shareOut(std::int64_t Splits, std::int64_t SplitLength) {
    std::int64_t Slots = Plan.GroupSize / Plan.Lanes;
    std::int64_t Count = countOuterVectors();
    // Slots that read the same lines of memory must be in the same split.
    std::int64_t Padded =
        Plan.Lanes > 1 && !Plan.IsAlongRow ? roundUp(Count, Slots) : Count;
    Numbers[Tiling::InnerCount] =
        divideUp(T.getExtent(T.Inner), getOuterStep());
    Numbers[Tiling::OuterCount] = Count;
    Numbers[Tiling::PaddedOuterCount] = Padded;
    T.setItems(divideUp(Padded * Splits, Slots),
               SplitLength * std::min(getOuterStep(), T.getExtent(T.Inner)));
  }

  // Each of the next four gives the number of splits, or 0 if the region needs
  // some and cannot have them.

  std::int64_t followRowInSIMD() {
    constexpr std::int64_t SplitLength = 1 << 15;
    Plan.Width = std::min<std::int64_t>(T.findWidth(RowInner), 16);
    Plan.Unroll = chooseUnroll(4);
    if (T.DrawWidth && T.getExtent(RowInner) >= 8 * T.DrawWidth) {
      Plan.Width = T.DrawWidth;
      Plan.Unroll = 1;
    }
    Plan.HasTail = true;
    if (T.RowElements < 2 * SplitLength)
      return 1;
    if (!HasOnePass)
      return T.OuterElements >= 16 && T.RowElements <= 64 * SplitLength;
    return divideUp(T.RowElements, SplitLength);
  }

  std::int64_t crossRowsInSIMD() {
    constexpr std::int64_t WorkPerSplit = 1 << 19;
    std::int64_t Extent = T.getExtent(T.Inner);
    std::int64_t Width = std::min<std::int64_t>(T.findWidth(T.Inner), 16);
    bool IsColumnMajor = Largest && moves(*Largest, RowInner) &&
                         Numbers.getStride(Largest->Walk, T.Inner) == 1;
    bool IsLarge = T.RowElements * T.OuterElements >= SmallestSplitWork;
    Plan.Unroll = chooseUnroll(4);
    Plan.HasTail = true;
    if (IsColumnMajor && HasOnePass && Extent >= 4 * Width) {
      Plan.Method = Schedule::Algorithm::ColumnSums;
      Plan.Width = Width;
      // Its unrolled steps take rows out of order.
      if (T.R.IsOrdered)
        Plan.Unroll = 1;
      const std::vector<RegionValue> &Values = T.R.Structure.Values;
      std::size_t Reductions = std::count_if(
          Values.begin(), Values.end(), [](const RegionValue &Each) {
            return Each.What == RegionValue::Kind::RowReduce;
          });
      Plan.TileSide = std::min<std::int64_t>(
          powerBelow(T.Target.SharedBytes / (Reductions * MaxStateParts * 8)),
          2048);
      std::int64_t Rows =
          WorkPerSplit / std::min<std::int64_t>(Extent, Plan.TileSide);
      return std::max<std::int64_t>(T.RowElements / Rows, 1);
    }
    // Vectors overlap at the end, which would update an element twice.
    Plan.Width = T.isInPlace() ? 1 : std::min(Width, Extent);
    if (!HasOnePass)
      return !IsLarge || T.RowElements <= 64 ||
             (!IsColumnMajor && countOuterVectors() >= 16);
    // Short enough that the next vector finds the split's lines in the cache.
    constexpr std::int64_t SplitLength = 1 << 12;
    return IsLarge ? std::max<std::int64_t>(T.RowElements / SplitLength, 1) : 1;
  }

  /// Gives each of `Threads` at least two unrolled steps.
  std::int64_t chooseSplits(std::int64_t Threads, std::int64_t Step) const {
    // Several waves of groups even out the end of the kernel.
    constexpr std::int64_t Waves = 4;
    if (Threads >= 2 * T.Target.ResidentThreads ||
        T.RowElements * T.OuterElements < SmallestSplitWork)
      return 1;
    return std::max<std::int64_t>(
        std::min(Waves * T.Target.ResidentThreads / Threads,
                 T.RowElements / (2 * Step)),
        1);
  }

  /// Tries to keep the row in registers, between all passes.
  bool holdRow(std::int64_t Width) {
    constexpr std::int64_t UsualBytes = 64;
    constexpr std::int64_t MostBytes = 128;
    // The fewer threads wait at a barrier, the better; but groups with little
    // work end faster than a device can start them.
    constexpr std::int64_t SmallestGroup = 128;
    std::int64_t Vectors = T.RowElements / Width;
    std::int64_t HeldBytes = Width * std::max(T.WidestBytes, 4);
    // Short floats take as many instructions for half the bytes, so they spread
    // the exchanges over more elements.
    std::int64_t Usual = std::max<std::int64_t>(
        UsualBytes / (Width * std::max(T.WidestBytes, Width > 1 ? 2 : 4)) /
            (T.Cost > 128 ? 4 : 1),
        1);
    Usual = std::min(Usual + (Usual / 4), MostBytes / HeldBytes);
    // A row's lanes should cover a whole sector. If they cannot, since it is
    // not aligned, it is staged, and fewer lanes exchange less.
    std::int64_t Span = Width > 1 ? SectorBytes : SectorBytes / 2;
    std::int64_t Lanes =
        std::max(powerAbove(divideUp(Vectors, Usual)),
                 std::min(powerBelow(Width > 1 ? Vectors : Vectors / 4),
                          Span / (Width * T.WidestBytes)));
    if (Lanes > Plan.GroupSize && HasOnePass)
      return false;
    Lanes = std::min<std::int64_t>(Lanes, T.Target.MaxGroupSize);
    std::int64_t Held = divideUp(Vectors, Lanes);
    Held = roundUp(Held, getHeldGranule(Held));
    if (Held * HeldBytes > (T.Cost > 128 ? UsualBytes : MostBytes))
      return false;
    Plan.Width = Width;
    Plan.Lanes = Lanes;
    if (Lanes > T.Target.SubgroupSize && Held * Lanes >= SmallestGroup)
      Plan.GroupSize = std::max(
          std::min<std::int64_t>(Plan.GroupSize, SmallestGroup), Lanes);
    Plan.GroupSize = std::max(Plan.GroupSize, Plan.Lanes);
    Plan.HeldVectors = Held;
    Numbers[Tiling::RowLength] = Vectors;
    Numbers[Tiling::RowInnerCount] = T.getExtent(RowInner) / Width;
    return true;
  }

  /// Where states are dear to combine, few lanes should exchange them. Gives 0
  /// if they are not, or if that would leave the device idle.
  std::int64_t findFewLanes() const {
    constexpr std::int64_t ElementsEach = 64;
    auto IsDear = [](const RegionValue &Each) {
      return Each.What == RegionValue::Kind::RowReduce &&
             estimateCost(Each) > 1;
    };
    std::int64_t Lanes = std::clamp<std::int64_t>(
        powerBelow(T.RowElements / ElementsEach), 4, Plan.GroupSize);
    return HasOnePass && T.RowElements > MaxSerialExtent &&
                   2 * T.OuterElements * Lanes >= T.Target.ResidentThreads &&
                   std::ranges::any_of(T.R.Structure.Values, IsDear)
               ? Lanes
               : 0;
  }

  std::int64_t followRowInThreads() {
    std::int64_t Extent = T.getExtent(RowInner);
    std::int64_t Width = T.findWidth(RowInner);
    std::int64_t EvenWidth = std::min(Width, Extent & -Extent);
    // A lone row has no use for the speed, and its length would pick kernels.
    bool IsLone = T.OuterElements == 1 && Plan.RowRank == 1;
    std::int64_t FewLanes = findFewLanes();
    if (!IsLone && !FewLanes && Plan.BundledRows == 1 && holdRow(EvenWidth))
      return 1;
    if (Plan.RowRank > 1) {
      Width = EvenWidth;
      Numbers[Tiling::RowLength] = T.RowElements / Width;
      Numbers[Tiling::RowInnerCount] = Extent / Width;
    }
    Plan.Width = Width;
    Plan.HasTail = Plan.RowRank == 1 && Width > 1;
    Plan.Unroll = chooseUnroll(Width * T.WidestBytes < 16 ? 8 : 4);
    if (!HasOnePass)
      Plan.GroupSize = T.Target.MaxGroupSize;
    Plan.Lanes = FewLanes ? FewLanes : Plan.GroupSize;
    std::int64_t Threads = countOuterVectors() * Plan.Lanes;
    if (!HasOnePass)
      return Threads >= T.Target.ResidentThreads / 4 ||
             T.RowElements <= SmallestSplitWork;
    return chooseSplits(Threads, Plan.Lanes * Width * Plan.Unroll);
  }

  /// The same as holdRow, where neighbouring threads take neighbouring rows.
  bool holdRowsAcross() {
    constexpr std::int64_t UsualBytes = 64;
    constexpr std::int64_t SpanBytes = 64;
    std::int64_t Usual = std::max<std::int64_t>(
        UsualBytes / (Plan.Width * std::max(T.WidestBytes, 4)), 1);
    std::int64_t Slots = std::clamp<std::int64_t>(
        SpanBytes / (Plan.Width * T.WidestBytes), 1, Plan.GroupSize);
    std::int64_t Lanes = std::min(powerAbove(divideUp(T.RowElements, Usual)),
                                  Plan.GroupSize / Slots);
    std::int64_t Held = divideUp(T.RowElements, Lanes);
    if (Held > (T.Cost > 128 ? Usual : 2 * Usual))
      return false;
    Plan.Lanes = Lanes;
    Plan.HeldVectors = roundUp(Held, getHeldGranule(Held));
    return true;
  }

  std::int64_t crossRowsInThreads() {
    std::int64_t Extent = T.getExtent(T.Inner) / Plan.BundledRows;
    // Wider vectors would take too much shared memory to exchange.
    Plan.Width = std::min<std::int64_t>(
        {T.findWidth(T.Inner), Extent & -Extent, T.WidestBytes > 4 ? 2 : 4});
    if (!HasOnePass && !T.R.IsOrdered && holdRowsAcross())
      return 1;
    Plan.Unroll = chooseUnroll(Plan.Width * T.WidestBytes < 16 ? 8 : 4);
    std::int64_t Vectors = countOuterVectors();
    // Narrow loads need more neighbours to waste little of a row that is askew.
    std::int64_t Slots = HasOnePass ? 128 / Plan.Width : 32;
    if (!T.R.IsOrdered && Vectors < T.Target.ResidentThreads / 2 &&
        T.RowElements >= 32)
      Plan.Lanes = Plan.GroupSize / std::min({powerAbove(Vectors), Slots,
                                              std::int64_t{Plan.GroupSize}});
    std::int64_t Threads = Vectors * Plan.Lanes;
    if (!HasOnePass)
      return Threads >= T.Target.ResidentThreads / 4 ||
             T.RowElements * T.OuterElements <= 4 * SmallestSplitWork;
    std::int64_t Splits =
        chooseSplits(Threads, std::max(Plan.Lanes * Plan.Unroll, 64));
    // One thread combines an ordered row's splits.
    if (T.R.IsOrdered)
      Splits = std::min<std::int64_t>(
          Splits, std::int64_t{1} + std::llround(std::sqrt(T.RowElements)));
    return Splits;
  }

  RegionTraits &T;
  Schedule &Plan;
  RegionNumbers &Numbers;
  const int RowInner;
  const Port *Largest;
  bool HasOnePass = true;
};

} // namespace

bool scheduleReduce(RegionTraits &Traits) {
  return ReduceScheduler(Traits).scheduleFirst();
}

void scheduleFinish(Region &R, const CodeTarget &Target) {
  RegionTraits Traits(R, Target);
  ReduceScheduler(Traits).scheduleSecond();
}

} // namespace streamexecutor::detail
