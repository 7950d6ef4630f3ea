/// \file
/// Regions without row reductions: each element is computed on its own.

#include "Codegen/Algorithms.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

using ir::Value;

void emitMap(RegionEmitter &E) {
  const Schedule &Plan = E.getPlan();
  int Inner = Plan.OuterRank - 1;
  std::vector<std::size_t> Outputs = E.findOutputs(/*AlongRow=*/false);
  E.forEachItem([&](Value Item) {
    Point Row = E.makePoint();
    SweepShape Shape{E.getLocalId(), Plan.GroupSize, Plan.Width, Plan.Unroll,
                     Plan.HasTail};
    Value Tile = Item;
    Value End;
    if (Plan.IsFlat) {
      Shape.Width = 1;
      End = E.get(Tiling::OuterCount);
    } else {
      End = E.get(WordSource::extent(Inner));
      if (Inner > 0) {
        auto [Rest, Own] = E.divide(Item, WordSource::tile(Tiling::InnerCount));
        E.unflatten(Rest, 0, Inner, Row);
        Tile = Own;
      }
    }
    Value Length = E.get(Tiling::TileLength);
    E.sweep(Tile * Length, min((Tile + 1) * Length, End), Shape,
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
  });
}

} // namespace streamexecutor::detail
