/// \file
/// Writing part of a sector costs a GPU far more than writing all of it. Where
/// an output's rows do not start at sectors, short ones are *staged*: a group
/// gathers them in shared memory and writes them as one run. In long ones, the
/// tiles are *skewed* to start where the sectors do.

#include <algorithm>
#include <utility>

#include "Codegen/RegionEmitter.h"
#include "Codegen/RegionTraits.h"

namespace streamexecutor::detail {

using ir::Value;

namespace {

/// Whether a port's elements follow each other through the outer and row loops.
/// With `IsRowAbove`, the last outer loop is the innermost of all.
bool isPacked(const RegionTraits &T, const Port &P, bool IsRowAbove) {
  std::int64_t Step = 1;
  auto Continues = [&](int Dimension) {
    return T.R.Numbers.getStride(P.Walk, Dimension) ==
           std::exchange(Step, Step * T.getExtent(Dimension));
  };
  if (IsRowAbove && !Continues(T.Inner))
    return false;
  for (int I = T.R.Structure.getSerialBegin(); I-- > 0;)
    if (!(IsRowAbove && I == T.Inner) && !Continues(I))
      return false;
  return true;
}

/// The elements that each slot writes, for each element of its row.
int countColumns(const Schedule &Plan) {
  return Plan.IsAlongRow ? 1 : Plan.Width;
}

bool tryToStage(RegionTraits &T, const Port &Output, bool IsRowAbove) {
  Schedule &Plan = T.Plan;
  if (!isPacked(T, Output, IsRowAbove) ||
      (IsRowAbove ? Plan.IsAlongRow : countColumns(Plan) > 1))
    return false;
  auto Bytes = static_cast<std::int64_t>(getByteCount(Output.Type));
  // What neighbouring threads would write at once, and the gaps between such.
  std::int64_t Run = IsRowAbove        ? T.getExtent(T.Inner)
                     : Plan.IsAlongRow ? Plan.Lanes * Plan.Width
                                       : 1;
  std::int64_t Pitch = IsRowAbove ? Run : T.RowElements;
  // A group takes whole planes, so that it fills a run.
  std::int64_t Slots = Plan.GroupSize / Plan.Lanes;
  std::int64_t Spare = IsRowAbove ? Slots % (Run / Plan.Width) : 0;
  std::int64_t Room = powerAbove(T.RowElements) * countColumns(Plan) * Slots;
  if (Run * Bytes >= LineBytes || (Run | Pitch) * Bytes % SectorBytes == 0 ||
      Slots == 1 || Spare > Slots / 4 ||
      std::cmp_greater(Room * Bytes, T.Target.SharedBytes / 3))
    return false;
  Plan.StagedPort = &Output - T.R.Structure.Ports.data();
  Plan.TileSide = Room;
  T.R.Numbers[Tiling::TileLength] = Slots - Spare;
  T.setItems(divideUp(T.R.Numbers[Tiling::OuterCount], Slots - Spare), Room);
  return true;
}

} // namespace

void considerStaging(RegionTraits &T) {
  if (T.isSIMD() || T.Plan.Part != Schedule::Stage::Whole ||
      T.R.Numbers[Tiling::Splits] > 1 ||
      T.R.Numbers[Tiling::OuterCount] * T.Plan.Lanes < T.Target.ResidentThreads)
    return;
  for (const Port &P : T.R.Structure.Ports)
    if (P.Role == Port::Kind::Output &&
        (tryToStage(T, P, /*IsRowAbove=*/false) ||
         tryToStage(T, P, /*IsRowAbove=*/true)))
      return;
}

void RegionEmitter::stageRows(Value Item, absl::FunctionRef<void(Value)> Body) {
  const Schedule &Plan = getPlan();
  const Port &Output = Structure.Ports[Plan.StagedPort];
  const int Parts = isComplex(Output.Type) ? 2 : 1;
  Value Each = index(countColumns(Plan));
  for (int I = Structure.getRowBegin(); I < Structure.getSerialBegin(); ++I)
    Each = Each * get(WordSource::extent(I));
  Value Slots = get(Tiling::TileLength);
  StagedRows = B.addMemory({.Element = getStorageScalar(Output.Type),
                            .SharedCount = std::size_t{Plan.TileSide} * Parts});
  FirstStaged = Item * Slots * Each;
  Body(Item);
  B.barrier();
  Value Begin = FirstStaged * Parts;
  sweep(Begin, min((Item + 1) * Slots, get(Tiling::OuterCount)) * Each * Parts,
        {getLocalId(), Plan.GroupSize, 1, 4},
        [&](std::span<const Value> Starts, int /*Width*/) {
          for (Value Start : Starts)
            B.store(PortMemories[Plan.StagedPort], Start,
                    B.load(StagedRows, Start - Begin));
        });
}

void RegionEmitter::stage(const Point &At, Value First,
                          const StoredElement &Stored) {
  const int Parts = Stored.Imaginary.exists() ? 2 : 1;
  for (int Lane = 0; Lane < At.Width; ++Lane)
    for (int Part = 0; Part < Parts; ++Part)
      B.store(StagedRows, ((First - FirstStaged + Lane) * Parts) + Part,
              B.extract(Part ? Stored.Imaginary : Stored.Real, Lane));
}

void considerSkew(RegionTraits &T, std::int64_t Most) {
  const std::vector<Port> &Ports = T.R.Structure.Ports;
  auto Output = std::ranges::find(Ports, Port::Kind::Output, &Port::Role);
  if (Output == Ports.end() ||
      T.R.Numbers.getStride(Output->Walk, T.Inner) != 1)
    return;
  auto Skew =
      SectorBytes / static_cast<std::int64_t>(getByteCount(Output->Type));
  std::int64_t Starts =
      T.R.Numbers.Places[Output - Ports.begin()].Offset * Skew / SectorBytes;
  for (int I = 0; I < T.Inner; ++I)
    Starts |= T.R.Numbers.getStride(Output->Walk, I);
  if (Starts % Skew == 0 || Skew > Most)
    return;
  T.Plan.Skew = Skew;
  T.Plan.ShiftedPort = Output - Ports.begin();
}

Value RegionEmitter::findSkew(Point At) {
  const Schedule &Plan = getPlan();
  At.place(Plan.OuterRank - 1, index(0));
  Value Start =
      get({WordSource::Kind::PortOffset, Plan.ShiftedPort}) >>
      std::countr_zero(getByteCount(Structure.Ports[Plan.ShiftedPort].Type));
  return ((Start & (Plan.Skew - 1)) +
          getElementIndex(At, Structure.Ports[Plan.ShiftedPort])) &
         (Plan.Skew - 1);
}

} // namespace streamexecutor::detail
