/// \file
/// Regions without row reductions: each element is computed on its own.

#include <algorithm>

#include "Codegen/Algorithms.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

using ir::Value;

static void emitItem(RegionEmitter &E, Value Item) {
  const Schedule &Plan = E.getPlan();
  int Inner = Plan.OuterRank - 1;
  std::vector<std::size_t> Outputs = E.findOutputs();
  Point Row = E.makePoint();
  SweepShape Shape{E.getLocalId() & (Plan.Lanes - 1), Plan.Lanes,
                   Plan.IsFlat ? 1 : Plan.Width, Plan.Unroll, Plan.HasTail};
  Value Tile = Item;
  Value End = Plan.IsFlat ? E.get(Tiling::OuterCount)
                          : E.get(WordSource::extent(Inner));
  if (!Plan.IsFlat && Inner > 0) {
    auto [Number, Own] = E.divide(Item, WordSource::tile(Tiling::InnerCount));
    if (Plan.Lanes < Plan.GroupSize) {
      Number = (Number * (Plan.GroupSize / Plan.Lanes)) +
               (E.getLocalId() / Plan.Lanes);
      Value IsInside = Number < E.get(Tiling::OuterCount);
      End = select(IsInside, End, 0);
      Number = select(IsInside, Number, 0);
    }
    E.unflatten(Number, 0, Inner, Row);
    Tile = Own;
  }
  Value Begin = Tile * E.get(Tiling::TileLength);
  Value Next = Begin + E.get(Tiling::TileLength);
  if (Plan.Skew) {
    // The first tile is that much shorter, and the last one longer.
    Value Skew = E.findSkew(Row);
    Begin = max(Begin - Skew, 0);
    Next = select(Next < End, Next - Skew, End);
  }
  E.sweep(Begin, min(Next, End), Shape,
          [&](std::span<const Value> Starts, int Width) {
            std::vector<Point> Points;
            for (Value Start : Starts) {
              Point &At = Points.emplace_back(Row.makeChild());
              if (!Plan.IsFlat) {
                At.place(Inner, Start, Width);
                continue;
              }
              auto [Rest, Vector] =
                  E.divide(Start, WordSource::tile(Tiling::InnerCount));
              E.unflatten(Rest, 0, Inner, At);
              At.place(Inner, Vector * Plan.Width, Plan.Width);
            }
            E.emitOutputs(Points, Outputs);
          });
}

/// One thread takes a tile of consecutive rows.
static void emitRows(RegionEmitter &E, Value Item) {
  const Schedule &Plan = E.getPlan();
  int Inner = Plan.OuterRank - 1;
  Point Plane = E.makePoint();
  Value Tile = Item;
  if (Inner > 1) {
    auto [Rest, Own] = E.divide(Item, WordSource::tile(Tiling::InnerCount));
    E.unflatten(Rest, 0, Inner - 1, Plane);
    Tile = Own;
  }
  Value Rows = E.get(Tiling::TileLength);
  Value End = min((Tile + 1) * Rows, E.get(WordSource::extent(Inner - 1)));
  E.getBuilder().loop(Tile * Rows, End, 1, [&](Value Row) {
    E.sweep(E.index(0), E.get(WordSource::extent(Inner)),
            {E.index(0), 1, Plan.Width, 1, Plan.HasTail},
            [&](std::span<const Value> Starts, int Width) {
              Point At = Plane.makeChild();
              At.place(Inner - 1, Row);
              At.place(Inner, Starts[0], Width);
              E.emitOutputs({&At, 1}, E.findOutputs());
            });
  });
}

void emitMap(RegionEmitter &E) {
  bool TakesRows = E.getPlan().IsFlat && E.getPlan().GroupSize == 1;
  E.forEachItem(
      [&](Value Item) { TakesRows ? emitRows(E, Item) : emitItem(E, Item); });
}

void emitTally(RegionEmitter &E) {
  ir::Builder &B = E.getBuilder();
  const Schedule &Plan = E.getPlan();
  const std::vector<Port> &Ports = E.getStructure().Ports;
  std::size_t Output =
      std::ranges::find(Ports, Port::Kind::ScatterAtomic, &Port::Role) -
      Ports.begin();
  ir::Scalar Amount = toUnsigned(getStorageScalar(Ports[Output].Type));
  ir::MemoryId Bins =
      B.addMemory({.Element = ir::Scalar::U32,
                   .SharedCount = std::size_t{Plan.TileSide} + Plan.CrossSide});
  E.setPrivateBins(Bins);
  auto ForBins = [&](absl::FunctionRef<void(Value)> Body) {
    B.loop(E.getLocalId(), E.get(Tiling::Bins), Plan.GroupSize, Body);
  };
  E.forEachItem([&](Value Item) {
    ForBins([&](Value Bin) {
      Value Zero = B.constant(ir::Scalar::U32, 0);
      B.store(Bins, Bin, Zero);
      if (Plan.CrossSide)
        B.store(Bins, Bin + Plan.TileSide, Zero);
    });
    B.barrier();
    emitItem(E, Item);
    B.barrier();
    ForBins([&](Value Bin) {
      Value Total = convert(B.load(Bins, Bin), Amount);
      if (Plan.CrossSide)
        Total =
            Total | (convert(B.load(Bins, Bin + Plan.TileSide), Amount) << 32);
      B.when(Total != 0, [&] { E.addAtomically(Output, Bin, Total); });
    });
  });
}

} // namespace streamexecutor::detail
