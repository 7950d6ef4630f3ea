/// \file
/// Reduces down the columns with one thread a group. Walking down a column
/// would defeat the caches, so the thread reads row after row of a tile of
/// columns, and keeps their states in memory.

#include "Codegen/Algorithms.h"
#include "Codegen/RowPass.h"

namespace streamexecutor::detail {

using ir::Value;
using Stage = Schedule::Stage;

std::size_t emitColumnSums(RegionEmitter &E) {
  ir::Builder &B = E.getBuilder();
  const Schedule &Plan = E.getPlan();
  int Inner = Plan.OuterRank - 1;
  std::vector<RowPass> Passes = RowPass::plan(E);
  RowPass &Pass = Passes[0];
  ReduceState Identity = Pass.getIdentity(B);
  std::vector<ir::MemoryId> Parts;
  for (Value Part : Identity)
    Parts.push_back(B.addMemory(
        {.Element = getPartStorage(Part), .SharedCount = Plan.TileSide}));

  E.forEachItem([&](Value Item) {
    auto [Split, Slot] = E.divide(Item, WordSource::tile(Tiling::OuterCount));
    auto [Rest, Tile] = E.divide(Slot, WordSource::tile(Tiling::InnerCount));
    Point Line = E.makePoint();
    E.unflatten(Rest, 0, Inner, Line);
    Value First = Tile * Plan.TileSide;
    Value Last = min(First + Plan.TileSide, E.get(WordSource::extent(Inner)));

    auto ForColumns = [&](absl::FunctionRef<void(Point &)> Body) {
      E.sweep(First, Last, {E.index(0), 1, Plan.Width, 1, true},
              [&](std::span<const Value> Starts, int Width) {
                Point Column = Line.makeChild();
                Column.place(Inner, Starts[0], Width);
                Body(Column);
              });
    };
    auto Save = [&](const Point &Column, const ReduceState &State) {
      for (std::size_t I = 0; I < Parts.size(); ++I)
        B.store(
            Parts[I], Column.Coordinates[Inner] - First,
            B.splat(convert(State[I], getPartStorage(State[I])), Column.Width));
    };
    auto Recall = [&](const Point &Column) {
      ReduceState State;
      for (std::size_t I = 0; I < Parts.size(); ++I)
        State.push_back(convert(
            B.load(Parts[I], Column.Coordinates[Inner] - First, Column.Width),
            Identity[I].getScalar()));
      return State;
    };

    ForColumns([&](Point &Column) { Save(Column, Identity); });
    bool IsFinish = Plan.Part == Stage::Finish;
    Value Begin = Split * E.get(Tiling::SplitLength);
    Value End = IsFinish ? E.get(Tiling::Splits)
                         : min(Begin + E.get(Tiling::SplitLength),
                               E.get(Tiling::RowLength));
    auto AddRows = [&](Value Row, int Count, Value Gap) {
      ForColumns([&](Point &Column) {
        std::vector<Point> Points;
        for (int Number = 0; Number < Count; ++Number)
          E.unflatten(Row + (Gap * Number), Plan.OuterRank,
                      Plan.OuterRank + (IsFinish ? 1 : Plan.RowRank),
                      Points.emplace_back(Column.makeChild()));
        ReduceState Sum = combineAll(Pass, Pass.visit(Points));
        Save(Column, Pass.combine(Recall(Column), Sum));
      });
    };
    // Rows that are read together lie far apart: several streams within one
    // page would confuse the prefetcher.
    Value Gap = (End - Begin) / Plan.Unroll;
    B.loop(Begin, Begin + Gap, 1,
           [&](Value Row) { AddRows(Row, Plan.Unroll, Gap); });
    if (Plan.Unroll > 1)
      B.loop(Begin + (Gap * Plan.Unroll), End, 1,
             [&](Value Row) { AddRows(Row, 1, Gap); });
    ForColumns([&, Split = Split](Point &Column) {
      Pass.conclude(Column, Recall(Column), Split, {});
      if (Plan.Part != Stage::Partial)
        E.emitOutputs({&Column, 1}, E.findOutputs(/*AlongRow=*/false));
    });
  });
  return Pass.getSplitParts();
}

} // namespace streamexecutor::detail
