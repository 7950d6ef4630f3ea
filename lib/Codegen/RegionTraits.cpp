#include "Codegen/RegionTraits.h"

#include "Codegen/Draws.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {

/// Counts each value once for every step of the serial loops that it varies in.
static std::int64_t estimateRegionCost(const Region &R) {
  constexpr std::int64_t Ceiling = 1 << 20;
  const KernelStructure &Structure = R.Structure;
  int First = Structure.getSerialBegin();
  int Serials = Structure.getRank() - First;
  std::vector<std::uint64_t> Varies(Serials ? Structure.Values.size() : 0);
  std::int64_t Total = 0;
  for (std::size_t I = 0; I < Structure.Values.size(); ++I) {
    const RegionValue &Each = Structure.Values[I];
    std::int64_t Cost = estimateCost(Each);
    for (int Serial = 0; Serial < Serials; ++Serial) {
      bool Moves =
          (Each.What == RegionValue::Kind::Read ||
           Each.What >= RegionValue::Kind::Gather) &&
          R.Numbers.getStride(Structure.Ports[Each.Slot].Walk, First + Serial);
      for (ValueIndex Operand : Each.Operands)
        Moves |= Operand != NoValue && (Varies[Operand] >> Serial & 1);
      bool Ends =
          Each.What == RegionValue::Kind::SerialReduce && Each.Slot == Serial;
      if (Moves || Ends)
        Cost = std::min(Cost * R.Numbers.Extents[First + Serial], Ceiling);
      Varies[I] |= std::uint64_t{Moves && !Ends} << Serial;
    }
    Total += Cost;
  }
  return Total;
}

std::int64_t estimateCost(const RegionValue &Value) {
  using Kind = RegionValue::Kind;
  switch (Value.What) {
  case Kind::Apply:
    return std::int64_t{getInfo(Value.getScalarOp()).Cost} *
           (isComplex(Value.Type) ? 4 : 1);
  case Kind::RowReduce:
  case Kind::SerialReduce:
    return Value.getReduceOp() >= ReduceOp::Deviation ? 24 : 1;
  case Kind::RowScan:
  case Kind::Gather:
  case Kind::Check:
    return 2;
  case Kind::Search:
    return 100;
  case Kind::Draw:
    return getInfo(static_cast<Distribution>(Value.Op), Value.Type).Cost;
  default:
    return 0;
  }
}

RegionTraits::RegionTraits(Region &R, const CodeTarget &Target)
    : R(R), Target(Target), Plan(R.Structure.Plan), Inner(Plan.OuterRank - 1) {
  const KernelStructure &Structure = R.Structure;
  for (int I = 0; I < Structure.getSerialBegin(); ++I)
    (I <= Inner ? OuterElements : RowElements) *= getExtent(I);
  for (const Port &P : Structure.Ports)
    MostTouched = std::max(MostTouched, countTraffic(P));
  for (const Port &P : Structure.Ports) {
    if (!isMajor(P))
      continue;
    auto Bytes = static_cast<int>(getByteCount(P.Type));
    WidestBytes = std::max(WidestBytes, Bytes);
    InputBytes += P.isInput() ? Bytes : 0;
  }
  Cost = estimateRegionCost(R);
  for (const RegionValue &Each : Structure.Values)
    if (isSIMD() && Each.What == RegionValue::Kind::Draw &&
        isMajor(Structure.Ports[Each.Slot]))
      DrawWidth = std::max(
          DrawWidth,
          Target.VectorBytes / 4 *
              getInfo(static_cast<Distribution>(Each.Op), Each.Type).BlockSize);
}

std::int64_t RegionTraits::countTraffic(const Port &P) const {
  if (P.Role == Port::Kind::Position || P.Role == Port::Kind::Carry ||
      P.Role == Port::Kind::Report)
    return 0;
  return R.countTouched(P);
}

const Port *RegionTraits::findLargestSource() const {
  const Port *Largest = nullptr;
  for (const Port &P : R.Structure.Ports)
    if (!P.isOutput() &&
        countTraffic(P) > (Largest ? countTraffic(*Largest) : 0))
      Largest = &P;
  return Largest;
}

bool RegionTraits::isInPlace() const {
  return std::ranges::any_of(R.Structure.Ports, [](const Port &P) {
    return P.Role == Port::Kind::OverwrittenInput ||
           P.Role == Port::Kind::ScatterUpdate;
  });
}

int RegionTraits::findWidth(int Dimension) const {
  if (isSIMD())
    return Target.VectorBytes / std::min(WidestBytes, 4);
  const KernelStructure &Structure = R.Structure;
  std::int64_t Width = std::min(Target.VectorBytes / WidestBytes, 8);
  for (std::size_t I = 0; I < Structure.Ports.size() && Width > 1; ++I) {
    const Port &P = Structure.Ports[I];
    // Along the row, a carry is read one element at a time.
    if (P.Role == Port::Kind::Carry && Dimension > Inner)
      continue;
    if (Structure.getStrideClass(P, Dimension) == StrideClass::Other &&
        isMajor(P))
      return 1;
    Width = std::min(Width, findAlignment(I, Dimension));
  }
  return static_cast<int>(std::max<std::int64_t>(Width, 1));
}

std::int64_t RegionTraits::findAlignment(std::size_t PortIndex,
                                         int Dimension) const {
  const KernelStructure &Structure = R.Structure;
  const Port &P = Structure.Ports[PortIndex];
  if (Structure.getStrideClass(P, Dimension) != StrideClass::One ||
      !P.isMemory())
    return INT64_MAX;
  std::uint64_t Bytes = getByteCount(P.Type);
  std::uint64_t Bits =
      R.Numbers.Places[PortIndex].AddressBits | Target.VectorBytes;
  for (int Other = 0; Other < Structure.getRank(); ++Other)
    if (Other != Dimension)
      Bits |= R.Numbers.getStride(P.Walk, Other) * Bytes;
  return static_cast<std::int64_t>((Bits & -Bits) / Bytes);
}

void RegionTraits::setItems(std::int64_t Items, std::int64_t ElementsEach) {
  R.Numbers[Tiling::Items] = R.Numbers.Groups = Items;
  if (!isSIMD())
    return;
  // Less than this is done sooner than another thread wakes.
  constexpr std::int64_t WorkPerGroup = 1 << 18;
  std::int64_t Share =
      std::max(divideUp(WorkPerGroup / (Cost + 4), ElementsEach),
               divideUp(Items, 1 << 30));
  R.Numbers[Tiling::ItemsPerGroup] = Share;
  R.Numbers.Groups = divideUp(Items, Share);
}

} // namespace streamexecutor::detail
