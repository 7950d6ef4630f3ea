#include "Codegen/LoopNest.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace streamexecutor::detail {
namespace {

/// Stands for a loop of one iteration, where a class has no other.
constexpr std::size_t NoLoop = SIZE_MAX;

struct Dimension {
  /// The innermost of the loops that it merges, which gives its strides.
  std::size_t Innermost;
  std::int64_t Extent;
};
using DimensionList = absl::InlinedVector<Dimension, 8>;

bool movesAlongAll(const Walk &Own, std::span<const Dimension> Loops) {
  return std::ranges::all_of(
      Loops, [&](const Dimension &D) { return Own.getStride(D.Innermost); });
}

/// The walk that should decide the order of these loops: of the ports that move
/// along all of them, the output for a map, or else the largest.
const Walk *findGuide(const Region &R, std::span<const Dimension> Loops) {
  const Walk *Best = nullptr;
  double BestBytes = 0;
  for (const Port &P : R.Structure.Ports) {
    const Walk &Own = R.Walks[P.Walk];
    if (P.Role == Port::Kind::Position || P.Role == Port::Kind::Carry ||
        !movesAlongAll(Own, Loops))
      continue;
    if (P.Role == Port::Kind::Output && !R.HasRow)
      return &Own;
    auto Bytes = static_cast<double>(getByteCount(P.Type));
    for (std::size_t I = 0; I < R.Loops.size(); ++I)
      if (Own.getStride(I))
        Bytes *= static_cast<double>(R.Loops[I].Extent);
    if (Bytes > BestBytes) {
      Best = &Own;
      BestBytes = Bytes;
    }
  }
  return Best;
}

/// A map with short rows uses only part of each line of memory that it reaches.
/// Loops that step nearby, in its input or its output, then belong further in,
/// so that the rest is used while the cache has it.
void keepNeighboursTogether(const Region &R, std::span<Dimension> Loops) {
  constexpr std::int64_t ShortRow = 16;
  if (R.HasRow || Loops.size() < 3 || Loops.back().Extent >= ShortRow)
    return;
  auto GetLeastStride = [&](const Dimension &D) {
    std::int64_t Least = INT64_MAX;
    for (const Port &P : R.Structure.Ports) {
      const Walk &Own = R.Walks[P.Walk];
      if ((P.isInput() || P.Role == Port::Kind::Output) &&
          movesAlongAll(Own, Loops))
        Least = std::min(Least, std::abs(Own.getStride(D.Innermost)));
    }
    return Least;
  };
  if (GetLeastStride(Loops.back()) == INT64_MAX)
    return;
  DimensionList Sorted(Loops.begin(), Loops.end() - 1);
  std::ranges::sort(Sorted, std::greater(), [&](const Dimension &D) {
    return std::tuple(GetLeastStride(D), D.Extent, ~D.Innermost);
  });
  std::ranges::copy(Sorted, Loops.begin());
}

/// Appends the dimensions of one class, and gives their number.
std::size_t addDimensions(const Region &R, Loop::Kind Class, bool MayReorder,
                          DimensionList &All) {
  std::size_t Begin = All.size();
  for (std::size_t I = 0; I < R.Loops.size(); ++I)
    if (R.Loops[I].Class == Class)
      All.push_back({I, R.Loops[I].Extent});
  if (Class == Loop::Kind::Serial)
    return All.size() - Begin;
  if (All.size() == Begin)
    All.push_back({NoLoop, 1});
  if (All.size() == Begin + 1)
    return 1;

  std::span<Dimension> Own(&All[Begin], All.size() - Begin);
  if (const Walk *Guide = MayReorder ? findGuide(R, Own) : nullptr)
    std::sort(Own.begin(), Own.end(),
              [&](const Dimension &A, const Dimension &B) {
                return std::pair(-std::abs(Guide->getStride(A.Innermost)),
                                 A.Innermost) <
                       std::pair(-std::abs(Guide->getStride(B.Innermost)),
                                 B.Innermost);
              });
  std::size_t Kept = 0;
  for (const Dimension &Next : Own.subspan(1)) {
    Dimension &Last = Own[Kept];
    auto Continues = [&](const Port &P) {
      const Walk &W = R.Walks[P.Walk];
      return W.getStride(Last.Innermost) ==
             W.getStride(Next.Innermost) * Next.Extent;
    };
    if (std::all_of(R.Structure.Ports.begin(), R.Structure.Ports.end(),
                    Continues))
      Last = {Next.Innermost, Last.Extent * Next.Extent};
    else
      Own[++Kept] = Next;
  }
  All.resize(Begin + Kept + 1);
  keepNeighboursTogether(R, {&All[Begin], Kept + 1});
  return Kept + 1;
}

} // namespace

void Region::clear() {
  Loops.clear();
  Walks.clear();
  HasRow = IsOrdered = ReadsTwice = false;
  ScanSplit = Bins = 0;
  Structure.Plan = {};
  Structure.Values.clear();
  Structure.Ports.clear();
  Structure.StrideClasses.clear();
  Structure.SerialExtents.clear();
  Numbers.Extents.clear();
  Numbers.Strides.clear();
  Numbers.Places.clear();
  Numbers.Constants.clear();
}

void Region::nestRow(std::int64_t Longest) {
  auto IsInner = [](const Loop &L) { return L.Class != Loop::Kind::Outer; };
  auto IsReduction = [](const RegionValue &Each) {
    return Each.What == RegionValue::Kind::RowReduce;
  };
  if (std::ranges::count_if(Structure.Values, IsReduction) != 1 ||
      std::ranges::count_if(Loops, IsInner) != 1)
    return;
  auto Row = std::ranges::find_if(Loops, IsInner);
  if (Row->Extent > Longest ||
      std::ranges::any_of(Structure.Ports, [&](const Port &P) {
        return P.isOutput() && Walks[P.Walk].getStride(Row - Loops.begin());
      }))
    return;
  Row->Class = Loop::Kind::Serial;
  std::ranges::find_if(Structure.Values, IsReduction)->What =
      RegionValue::Kind::SerialReduce;
  HasRow = IsOrdered = false;
}

void Region::simplifyLoops() {
  DimensionList All;
  Structure.Plan.OuterRank = addDimensions(*this, Loop::Kind::Outer, true, All);
  if (HasRow)
    Structure.Plan.RowRank =
        addDimensions(*this, Loop::Kind::Row, !IsOrdered, All);
  Structure.SerialExtents.resize(
      addDimensions(*this, Loop::Kind::Serial, false, All));
  for (const Dimension &D : All)
    Numbers.Extents.push_back(D.Extent);

  std::vector<std::int64_t> &Table = Numbers.Strides;
  std::size_t Rows = 0;
  for (Port &P : Structure.Ports) {
    const Walk &Own = Walks[P.Walk];
    auto IsRow = [&](std::size_t Row) {
      for (std::size_t I = 0; I < All.size(); ++I)
        if (Table[(Row * All.size()) + I] != Own.getStride(All[I].Innermost))
          return false;
      return true;
    };
    for (P.Walk = 0; P.Walk < Rows && !IsRow(P.Walk); ++P.Walk) {
    }
    if (P.Walk < Rows)
      continue;
    ++Rows;
    for (const Dimension &D : All) {
      std::int64_t Stride = Own.getStride(D.Innermost);
      Table.push_back(Stride);
      Structure.StrideClasses.push_back(Stride == 0   ? StrideClass::Zero
                                        : Stride == 1 ? StrideClass::One
                                                      : StrideClass::Other);
    }
  }
}

std::int64_t Region::countTouched(const Port &P) const {
  std::int64_t Count = 1;
  for (std::size_t I = 0; I < Numbers.Extents.size(); ++I)
    if (Numbers.getStride(P.Walk, I))
      Count *= Numbers.Extents[I];
  return Count;
}

} // namespace streamexecutor::detail
