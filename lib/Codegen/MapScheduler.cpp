/// \file
/// Schedules regions that have no row.

#include <algorithm>

#include "Codegen/Algorithms.h"
#include "Codegen/Draws.h"
#include "Codegen/RegionTraits.h"

namespace streamexecutor::detail {
namespace {

/// Past this cost, unrolling buys no speed and slows the compiler.
constexpr std::int64_t HeavyCost = 48;

/// On a GPU, small elements go in vectors where every line of a tile allows it.
int findTileWidth(const RegionTraits &T) {
  if (T.isSIMD())
    return T.Target.VectorBytes / 4;
  const KernelStructure &Structure = T.R.Structure;
  std::int64_t Width = 4 / T.WidestBytes;
  for (std::size_t I = 0; I < Structure.Ports.size(); ++I)
    Width = std::min(Width,
                     T.findAlignment(I, isStaged(Structure, Structure.Ports[I])
                                            ? T.Plan.TileDimension
                                            : T.Inner));
  return static_cast<int>(std::clamp<std::int64_t>(Width, 1, T.Plan.CrossSide));
}

bool scheduleTranspose(RegionTraits &T) {
  constexpr std::int64_t ShortestSide = 16;
  const std::int64_t MostSkew = T.isSIMD() ? 0 : SectorBytes / 4;
  Schedule &Plan = T.Plan;
  const KernelStructure &Structure = T.R.Structure;
  if (T.getExtent(T.Inner) < ShortestSide)
    return false;
  for (int Cross = 0; Cross < T.Inner; ++Cross) {
    Plan.TileDimension = Cross;
    std::size_t Bytes = 0;
    bool IsWorthwhile = false;
    for (const Port &P : Structure.Ports) {
      if (isStaged(Structure, P)) {
        Bytes += getByteCount(P.Type);
        IsWorthwhile |= T.isMajor(P);
      }
    }
    std::int64_t Side = Bytes <= 4 ? 64 : 32;
    std::int64_t CrossSide = Side;
    // Small elements need more of them to keep a group busy.
    if (!T.isSIMD() && Bytes <= 2 && T.getExtent(T.Inner) >= 8 * Side)
      Side *= 2;
    if (T.getExtent(Cross) < ShortestSide) {
      // Without a tile, each of the few output rows would read all the input.
      Side *= CrossSide;
      CrossSide = powerAbove(T.getExtent(Cross));
      Side /= CrossSide;
      IsWorthwhile &= T.getExtent(T.Inner) >= 4 * Side;
    }
    // Most of a group would idle, and the cache holds such a plane anyway.
    bool IsTiny =
        !T.isSIMD() && T.getExtent(T.Inner) < 32 && T.getExtent(Cross) < 32;
    if (!IsWorthwhile || IsTiny ||
        Bytes * (Side + MostSkew) * (CrossSide + 1) > T.Target.SharedBytes)
      continue;
    Plan.Method = Schedule::Algorithm::Transpose;
    Plan.TileSide = Side;
    Plan.CrossSide = CrossSide;
    Plan.Width = findTileWidth(T);
    if (!T.isSIMD() && Plan.Width == 1 && Side <= Plan.GroupSize &&
        T.getExtent(T.Inner) >= 8 * Side) {
      // The lines that a skew adds to a tile must be few beside its own.
      considerSkew(T, MostSkew);
    }
    Plan.Unroll = T.isSIMD() || T.Cost > HeavyCost ? 1 : 4;
    std::int64_t InnerTiles = divideUp(T.getExtent(T.Inner) + Plan.Skew, Side);
    std::int64_t CrossTiles = divideUp(T.getExtent(Cross), CrossSide);
    T.R.Numbers[Tiling::InnerCount] = InnerTiles;
    T.R.Numbers[Tiling::CrossCount] = CrossTiles;
    T.setItems(T.OuterElements / T.getExtent(T.Inner) / T.getExtent(Cross) *
                   InnerTiles * CrossTiles,
               Side * CrossSide);
    return true;
  }
  Plan.TileDimension = 0;
  return false;
}

void scheduleShortRows(RegionTraits &T, std::int64_t Rows) {
  const std::int64_t Length = T.getExtent(T.Inner);
  const std::int64_t Height = T.getExtent(T.Inner - 1);
  T.Plan.IsFlat = true;
  T.R.Numbers[Tiling::TileLength] = Rows;
  T.R.Numbers[Tiling::InnerCount] = divideUp(Height, Rows);
  T.setItems(T.OuterElements / Length / Height * divideUp(Height, Rows),
             std::min(Rows, Height) * Length);
}

/// Whether there are draws, and each starts a block at the start of every row.
bool hasAlignedDraws(const RegionTraits &T) {
  const KernelStructure &Structure = T.R.Structure;
  bool HasDraws = false;
  for (const RegionValue &Each : Structure.Values) {
    if (Each.What != RegionValue::Kind::Draw)
      continue;
    std::int64_t Steps = T.R.Numbers.Places[Each.Slot].Offset;
    for (int I = 0; I < Structure.getRank(); ++I)
      if (I != T.Inner)
        Steps |= T.R.Numbers.getStride(Structure.Ports[Each.Slot].Walk, I);
    if (Steps %
        getInfo(static_cast<Distribution>(Each.Op), Each.Type).BlockSize)
      return false;
    HasDraws = true;
  }
  return HasDraws;
}

/// Lengthens a map's tiles, if its scatter's bins fit on chip and are few
/// beside the elements.
void considerTally(RegionTraits &T) {
  constexpr std::int64_t ElementsPerBin = 8;
  Schedule &Plan = T.Plan;
  std::int64_t Bins = T.R.Bins;
  std::int64_t Room = powerAbove(std::max<std::int64_t>(Bins, 1024));
  if (Bins == 0 || T.Inner > 0 || T.OuterElements < ElementsPerBin * Bins ||
      Room > std::min<std::int64_t>(T.Target.SharedBytes / 4, 1 << 15))
    return;
  Plan.Method = Schedule::Algorithm::Tally;
  auto IsWide = [](const Port &P) {
    return P.Role == Port::Kind::ScatterAtomic && getByteCount(P.Type) == 8;
  };
  const auto WideRoom = static_cast<std::int64_t>(T.Target.SharedBytes / 8);
  if (Bins <= WideRoom && std::ranges::any_of(T.R.Structure.Ports, IsWide))
    Plan.CrossSide = Room = std::min(Room, WideRoom);
  Plan.TileSide = Room;
  std::int64_t Groups = 4 * divideUp(T.Target.ResidentThreads, Plan.GroupSize);
  std::int64_t &Tile = T.R.Numbers[Tiling::TileLength];
  Tile =
      roundUp(std::max(T.OuterElements / Groups, ElementsPerBin * Bins), Tile);
  T.R.Numbers[Tiling::Bins] = Bins;
  T.setItems(divideUp(T.OuterElements, Tile), Tile);
}

/// Gives the length of a tile.
std::int64_t tileForThreads(RegionTraits &T) {
  Schedule &Plan = T.Plan;
  const std::int64_t Length = T.getExtent(T.Inner);
  std::int64_t Width = T.findWidth(T.Inner);
  // Rows that one group takes find their neighbours in its cache.
  constexpr std::int64_t StencilRows = 4;
  const bool IsStencil =
      T.R.ReadsTwice && T.OuterElements >= 4 * StencilRows * Length;
  const std::int64_t Lanes =
      divideUp(Plan.GroupSize, IsStencil ? StencilRows : 1);
  // A group's share of a row should be nearly always full.
  Plan.IsFlat = T.Inner > 0 && Length < 16 * Lanes;
  if (Plan.IsFlat)
    Width = std::min(Width, Length & -Length);
  else
    Plan.Lanes = Lanes;
  if (T.Inner > 0 && !Plan.IsFlat && Width == 1)
    considerSkew(T, SectorBytes);
  Plan.Width = Width;
  Plan.HasTail = Width > 1 && (T.Inner == 0 || Length % Width);

  // Enough loads in flight to cover the memory's latency.
  constexpr std::int64_t BytesInFlight = 32;
  std::int64_t Most = T.Cost > 4 * HeavyCost ? 1
                      : T.Cost > HeavyCost   ? 4 / Width
                                             : 16 / Width;
  std::int64_t Wanted =
      std::max(BytesInFlight / (Width * std::max(T.InputBytes, T.WidestBytes)),
               4 / Width);
  // Most of a stencil's loads only reach the cache, so single elements need
  // more of them. With vectors, the registers are better spent on more threads.
  if (Plan.Lanes < Plan.GroupSize)
    Wanted = Width > 1 ? 1 : 2 * Wanted;
  Plan.Unroll =
      powerBelow(std::clamp<std::int64_t>(std::min(Wanted, Most), 1, 8));

  const std::int64_t Waves =
      T.OuterElements / (T.Target.ResidentThreads * Width);
  std::int64_t Steps = Waves ? Plan.Unroll : 1;
  // Where arithmetic is the limit, each thread's set-up is worth spreading; and
  // groups that move little end faster than a device can start them.
  if (Waves >= 32 && (T.Cost > HeavyCost || Plan.HasAlignedDraws))
    Steps *= 8;
  else if (Waves >= 32 && Plan.Unroll * Width * T.WidestBytes < 16)
    Steps *= 4;
  return Steps * Plan.Lanes * (Plan.IsFlat ? 1 : Width);
}

void scheduleTiles(RegionTraits &T) {
  Schedule &Plan = T.Plan;
  RegionNumbers &Numbers = T.R.Numbers;
  Plan.HasAlignedDraws = hasAlignedDraws(T);
  Plan.Lanes = Plan.GroupSize;
  const std::int64_t Length = T.getExtent(T.Inner);
  const std::int64_t Tile = T.isSIMD() ? 4096 : tileForThreads(T);
  if (T.isSIMD()) {
    std::int64_t Width = std::max(T.findWidth(T.Inner), T.DrawWidth);
    Plan.Width = T.Inner > 0 ? std::min(Width, powerBelow(Length)) : Width;
    Plan.Unroll = T.Cost > HeavyCost || Plan.Width < 8 || T.DrawWidth ? 1 : 2;
    Plan.HasTail = true;
    // Finding a row's place takes divisions, which several rows should share.
    if (T.Inner > 0 && Length < 256)
      return scheduleShortRows(T, Tile / Length);
  }
  Numbers[Tiling::TileLength] = Tile;
  if (Plan.IsFlat) {
    Numbers[Tiling::InnerCount] = Length / Plan.Width;
    Numbers[Tiling::OuterCount] = T.OuterElements / Plan.Width;
    return T.setItems(divideUp(T.OuterElements / Plan.Width, Tile), Tile);
  }
  std::int64_t Tiles = divideUp(Length, Tile);
  Numbers[Tiling::InnerCount] = Tiles;
  Numbers[Tiling::OuterCount] = T.Inner ? T.OuterElements / Length : 1;
  T.setItems(
      divideUp(Numbers[Tiling::OuterCount], Plan.GroupSize / Plan.Lanes) *
          Tiles,
      std::min(Length, Tile));
}

} // namespace

void scheduleMap(RegionTraits &T) {
  if (T.Inner > 0 && scheduleTranspose(T))
    return;
  scheduleTiles(T);
  considerTally(T);
}

} // namespace streamexecutor::detail
