/// \file
/// How scans, lookups, checks and random draws join a region.

#include "Array/Context.h"
#include "Array/Fusion.h"
#include "Array/Walks.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {

using ValueKind = RegionValue::Kind;

void Fuser::allowOffsets(std::uint16_t PortIndex, int Granule) {
  RegionNumbers::PortPlace &Place = Fused.Numbers.Places[PortIndex];
  std::size_t Bytes = getByteCount(Fused.Structure.Ports[PortIndex].Type);
  Place.AddressBits |= Bytes << Granule;
  Place.Reach =
      PortNodes[PortIndex]->getByteCount() / static_cast<std::int64_t>(Bytes);
}

/// A scan fuses only where the kernel's own loops are its axes.
ValueIndex Fuser::visitScan(Node &N, WalkIndex Path, LoopMask Scope,
                            bool IsFirst) {
  std::size_t Axis = N.KeptRank;
  bool Fits = Path == RootPath && Scope == RootLoops && !Fused.HasRow &&
              !(Scatter && Scatter->Role == Port::Kind::ScatterAtomic) &&
              countIterations(RootLoops) == N.Size;
  const SharedLayout *CarryView =
      N.OperandCount > 2 ? N.Edges[2].View : nullptr;
  Walk Carry;
  std::size_t Row = 0;
  for (std::size_t I = 0; I < N.Extents.size() && Fits; ++I) {
    if (N.Extents[I] == 1)
      continue;
    std::size_t Next = Carry.Strides.size();
    Fits = Fused.Loops[Next].Extent == N.Extents[I];
    Row = I == Axis ? Next : Row;
    Carry.Strides.push_back(CarryView ? CarryView->Steps[I] : 0);
  }
  if (!Fits)
    return cut(&N, "the kernel does not run along its axis");
  if (CarryView && !N.Edges[2].Base->isStored())
    return cut(N.Edges[2].Base, "each part of a long scan starts from it");

  Fused.Loops[Row].Class = Loop::Kind::Row;
  Fused.HasRow = true;
  Fused.ScanSplit = findScanSplit(N.Extents, Axis, Context.Target);
  RegionValue Value{ValueKind::RowScan, N.Type, N.Op, NoPort};
  Value.Operands[0] = visitEdge(&N, N.Edges[0], Path, Scope, IsFirst);
  if (N.Edges[1].Base && !Outcome) {
    IsInCustomBody = Value.getReduceOp() == ReduceOp::Custom;
    Value.Operands[1] = IsInCustomBody
                            ? visitEdge(&N, N.Edges[1], addWalk({}), 0, IsFirst)
                            : visitEdge(&N, N.Edges[1], Path, Scope, IsFirst);
    IsInCustomBody = false;
  }
  if (Outcome)
    return NoValue;
  if (CarryView)
    Value.Slot = addPort({Port::Kind::Carry, N.Type, addWalk(std::move(Carry))},
                         N.Edges[2].Base);
  Spent.Arithmetic += estimateCost(Value);
  return addValue(Value);
}

ValueIndex Fuser::visitLookup(Node &N, WalkIndex Path, LoopMask Scope,
                              bool IsFirst) {
  const Edge &Table = N.Edges[0];
  if (!Table.Base->isStored())
    return cut(Table.Base, "it is read at computed positions");
  bool IsSearch = N.What == Node::Kind::Search;
  std::optional<Walk> Origin =
      IsSearch ? Walk{Table.View->Offset}
               : followView(Fused.Walks[Path], Fused.Loops, *Table.View);
  if (!Origin)
    return cut(&N, JoinedAxes);
  std::uint16_t Slot = addPort(
      {Port::Kind::Table, Table.Type, addWalk(std::move(*Origin))}, Table.Base);
  allowOffsets(Slot, IsSearch ? 0 : N.Op);
  countLoad(Table.Type, Path);
  return visitOperands(N,
                       {IsSearch ? ValueKind::Search : ValueKind::Gather,
                        N.Type, IsSearch ? N.Op : std::uint8_t{0}, Slot},
                       1, Path, Scope, IsFirst);
}

/// A check's outcome must not depend on which of its elements are used.
ValueIndex Fuser::visitCheck(Node &N, WalkIndex Path, LoopMask Scope,
                             bool IsFirst) {
  if (countIterations(findMoves(Path)) >= N.Size)
    return visitOperands(
        N,
        {ValueKind::Check, N.Type, 0,
         addPort({Port::Kind::Report, DType::UInt64, addWalk({})}, &N)},
        0, Path, Scope, IsFirst);
  if (!IsInPrelude)
    return cut(&N, "it must see every element, but only some are used");
  DeferredCheck = &N;
  return visitEdge(&N, N.Edges[0], Path, Scope, IsFirst);
}

ValueIndex Fuser::visitDraw(Node &N, WalkIndex Path, LoopMask Scope,
                            bool IsFirst) {
  RegionValue Value{ValueKind::Draw, N.Type, N.Op,
                    addPort({Port::Kind::DrawPosition, N.Type, Path}, nullptr)};
  ValueIndex Added = visitOperands(N, Value, 0, Path, Scope, IsFirst);
  // Where a cut would take much memory, a long compilation is the lesser cost.
  constexpr std::int64_t LargeSize = 1 << 26;
  constexpr std::int64_t HeaviestDraw = 160;
  DrawWeight += std::min(estimateCost(Value) * (N.Size < LargeSize ? 3 : 1),
                         HeaviestDraw);
  return Added;
}

std::int64_t findScanSplit(const Shape &Extents, std::size_t Axis,
                           const CodeTarget &Target) {
  std::int64_t Before = 1;
  std::int64_t After = 1;
  for (std::size_t I = 0; I < Extents.size(); ++I)
    if (I != Axis)
      (I < Axis ? Before : After) *= Extents[I];
  return chooseScanSplit(Before, Extents[Axis], After, Target);
}

} // namespace streamexecutor::detail
