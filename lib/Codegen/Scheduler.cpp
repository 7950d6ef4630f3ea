#include "Codegen/Scheduler.h"

#include <algorithm>
#include <cstdlib>

#include "Codegen/RegionTraits.h"

namespace streamexecutor::detail {
namespace {

bool needsWideIndex(const RegionTraits &T) {
  // Leaves room for a step past the end, and for padding.
  constexpr std::int64_t Limit = (std::int64_t{1} << 31) - (1 << 23);
  const RegionNumbers &Numbers = T.R.Numbers;
  const RegionNumbers::PortPlace *Place = Numbers.Places.data();
  for (const Port &P : T.R.Structure.Ports) {
    std::int64_t Reach = Place++->Reach;
    for (std::size_t I = 0; I < Numbers.Extents.size(); ++I)
      Reach +=
          std::abs(Numbers.getStride(P.Walk, I)) * (Numbers.Extents[I] - 1);
    if (Reach > (isComplex(P.Type) || P.Role == Port::Kind::ScatterAtomic
                     ? Limit / 2
                     : Limit))
      return true;
  }
  return T.OuterElements > Limit || T.RowElements > Limit;
}

void fixSerialLoops(RegionTraits &T) {
  KernelStructure &Structure = T.R.Structure;
  // Unrolled code grows with the product of the extents that nest.
  constexpr std::int64_t MostUnrolledCost = 2048;
  if (Structure.SerialExtents.empty() || T.Cost > MostUnrolledCost)
    return;
  std::int64_t Width = T.isSIMD() ? 1 : T.Target.VectorBytes;
  for (std::size_t I = 0; I < Structure.SerialExtents.size(); ++I) {
    int Dimension = Structure.getSerialBegin() + static_cast<int>(I);
    std::int64_t Extent = T.getExtent(Dimension);
    Structure.SerialExtents[I] = Extent;
    Width = std::min<std::int64_t>(
        {Width, T.findWidth(Dimension), Extent & -Extent});
  }
  T.Plan.SerialWidth = Width;
}

} // namespace

bool schedule(Region &R, const CodeTarget &Target) {
  // A thread takes one row at most, and so short a one is too little in flight.
  if (Target.GroupSize > 1)
    R.nestRow(/*Longest=*/4);
  R.simplifyLoops();
  RegionTraits Traits(R, Target);
  Traits.Plan.GroupSize = Target.GroupSize;
  Traits.Plan.HasWideIndex = Traits.isSIMD() || needsWideIndex(Traits);
  fixSerialLoops(Traits);
  if (R.ScanSplit) {
    scheduleScan(Traits);
    considerStaging(Traits);
  } else if (R.HasRow) {
    if (!scheduleReduce(Traits))
      return false;
    considerStaging(Traits);
  } else {
    scheduleMap(Traits);
  }
  return true;
}

bool generalize(KernelStructure &Structure) {
  std::vector<std::uint8_t> &Extents = Structure.SerialExtents;
  if (Extents.empty() || Extents[0] == 0)
    return false;
  std::fill(Extents.begin(), Extents.end(), 0);
  Structure.Plan.SerialWidth = 1;
  return true;
}

} // namespace streamexecutor::detail
