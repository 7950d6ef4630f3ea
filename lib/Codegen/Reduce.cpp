/// \file
/// Regions with row reductions. The lanes of a slot exchange their states after
/// each pass over its row.

#include "Codegen/Algorithms.h"
#include "Codegen/RegionTraits.h"
#include "Codegen/RowPass.h"
#include "Codegen/Slots.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;
using Stage = Schedule::Stage;

class ReduceKernel {
public:
  explicit ReduceKernel(RegionEmitter &E)
      : E(E), B(E.getBuilder()), Plan(E.getPlan()), Passes(RowPass::plan(E)),
        RowBegin(Plan.OuterRank), RowInner(RowBegin + Plan.RowRank - 1),
        LaneStride(Plan.IsAlongRow ? 1 : Plan.GroupSize / Plan.Lanes),
        RowWidth(Plan.IsAlongRow ? Plan.Width : 1), Exchange(E) {}

  std::size_t getSplitParts() const { return Passes[0].getSplitParts(); }

  void emit(Value Item) {
    Slot Own = findSlot(E, Item, Plan.Part == Stage::Partial);
    Lane = Own.Lane;
    Split = Own.Split;
    IsActive = Own.IsActive;
    Row = std::move(Own.Row);
    if (Plan.HeldVectors)
      holdRow();
    Value IsWriter = Plan.Lanes > 1 ? both(IsActive, Lane == 0) : IsActive;
    if (Plan.BundledRows > 1)
      return emitBundle(IsWriter);
    for (RowPass &Pass : Passes)
      conclude(Pass, Row, Plan.HeldVectors ? visitHeld(Pass) : stream(Pass),
               IsWriter);
    emitResults(Row, IsWriter);
  }

private:
  bool isCooperative() const { return Plan.GroupSize > 1; }

  void conclude(RowPass &Pass, Point &At, const ReduceState &State,
                Value IsWriter) {
    if (Pass.hasReductions())
      Pass.conclude(At, exchange(Pass, State), Split, IsWriter);
  }

  void emitResults(Point &At, Value IsWriter) {
    if (Plan.Part != Stage::Partial)
      E.emitOutputs({&At, 1}, E.findOutputs(/*AlongRow=*/false),
                    {&IsWriter, 1});
  }

  /// One pass, over several rows in step. The compiler finds what they share.
  void emitBundle(Value IsWriter) {
    RowPass &Pass = Passes[0];
    auto Move = [&](Point At, int Number) {
      At.place(RowBegin - 1, E.index(Number));
      return At;
    };
    std::vector<Accumulator> Totals;
    while (Totals.size() < Plan.BundledRows)
      Totals.emplace_back(B, Pass, 1);
    walkRow([&](std::span<Point> Points, int Width) {
      for (int Number = 0; Number < Plan.BundledRows; ++Number) {
        std::vector<Point> Own;
        for (const Point &At : Points)
          Own.push_back(Move(At, Number));
        Totals[Number].add(
            foldLanes(Pass, Pass.combineElements(Pass.visit(Own)), Width));
      }
    });
    for (int Number = 0; Number < Plan.BundledRows; ++Number) {
      Point Own = Move(Row, Number);
      conclude(Pass, Own, Totals[Number].get(), IsWriter);
      emitResults(Own, IsWriter);
    }
  }

  /// The point of the row's vector number `Flat`.
  Point locateVector(Value Flat) {
    Point At = Row.makeChild();
    if (Plan.RowRank > 1) {
      auto [Rest, Own] =
          E.divide(Flat, WordSource::tile(Tiling::RowInnerCount));
      E.unflatten(Rest, RowBegin, RowInner, At);
      Flat = Own;
    }
    At.place(RowInner, Flat * RowWidth, RowWidth);
    return At;
  }

  void holdRow() {
    for (int K = 0; K < Plan.HeldVectors; ++K) {
      Value Flat = Lane + (K * Plan.Lanes);
      Value IsInside;
      if (K >= Plan.HeldVectors - getHeldGranule(Plan.HeldVectors)) {
        IsInside = Flat < E.get(Tiling::RowLength);
        Flat = select(IsInside, Flat, 0);
      }
      Held.push_back(locateVector(Flat));
      HeldInside.push_back(IsInside);
    }
  }

  ReduceState visitHeld(RowPass &Pass) {
    std::vector<Value> Guards;
    for (Value IsInside : HeldInside)
      Guards.push_back(both(IsActive, IsInside));
    // The first pass brings the row in. What later ones load is small, and
    // would only take registers from the row if it were loaded early.
    std::size_t Run = &Pass == Passes.data() ? Held.size() : 1;
    std::vector<ReduceState> States;
    for (std::size_t K = 0; K < Held.size(); K += Run)
      for (ReduceState &State : Pass.visit({&Held[K], Run}, {&Guards[K], Run}))
        States.push_back(std::move(State));
    ReduceState Identity = Pass.getIdentity(B);
    for (std::size_t K = 0; K < States.size(); ++K)
      States[K] = selectState(HeldInside[K],
                              foldLanes(Pass, States[K], RowWidth), Identity);
    return combineAll(Pass, std::move(States));
  }

  /// Calls `Body` with runs of points that cover this lane's share of the row.
  void walkRow(absl::FunctionRef<void(std::span<Point>, int)> Body) {
    bool IsFinish = Plan.Part == Stage::Finish;
    Value Begin = E.index(0);
    Value End = E.get(IsFinish ? Tiling::Splits : Tiling::RowLength);
    if (Plan.Part == Stage::Partial) {
      Begin = Split * E.get(Tiling::SplitLength);
      End = min(Begin + E.get(Tiling::SplitLength), End);
    }
    if (IsActive.exists())
      End = select(IsActive, End, Begin);

    auto Sweep = [&](Value From, Value To, int Width, auto Locate) {
      E.sweep(From, To, {Lane, Plan.Lanes, Width, Plan.Unroll, Plan.HasTail},
              [&](std::span<const Value> Starts, int Own) {
                std::vector<Point> Points;
                for (Value Start : Starts)
                  Points.push_back(Locate(Start, Own));
                Body(Points, Width == 1 ? RowWidth : Own);
              });
    };
    auto Along = [](const Point &Line, int Dimension) {
      return [&Line, Dimension](Value Start, int Width) {
        Point At = Line.makeChild();
        At.place(Dimension, Start, Width);
        return At;
      };
    };
    if (IsFinish || Plan.RowRank == 1)
      return Sweep(Begin, End, RowWidth, Along(Row, RowBegin));
    if (isCooperative())
      return Sweep(Begin, End, 1,
                   [&](Value Flat, int) { return locateVector(Flat); });

    // One thread has no need to divide for each vector.
    Value Length = E.get(WordSource::extent(RowInner));
    B.loop(Begin / Length, (End + Length - 1) / Length, 1, [&](Value Number) {
      Point Line = Row.makeChild();
      E.unflatten(Number, RowBegin, RowInner, Line);
      Sweep(max(Begin - (Number * Length), 0),
            min(End - (Number * Length), Length), RowWidth,
            Along(Line, RowInner));
    });
  }

  ReduceState stream(RowPass &Pass) {
    // A SIMD register keeps its lanes apart until the end; a thread's vector is
    // several registers, and is folded at once.
    bool KeepsLanes = !isCooperative() && RowWidth > 1;
    Accumulator Narrow(B, Pass, Row.Width);
    Accumulator Wide(B, Pass, KeepsLanes ? RowWidth : 1);
    walkRow([&](std::span<Point> Points, int Width) {
      ReduceState Sum = Pass.combineElements(Pass.visit(Points));
      if (KeepsLanes && Width > 1)
        Wide.add(Sum);
      else
        Narrow.add(foldLanes(Pass, Sum, Width));
    });
    if (!KeepsLanes)
      return Narrow.get();
    return Pass.combine(foldLanes(Pass, Wide.get(), RowWidth), Narrow.get());
  }

  /// Gives every lane of a slot the state of all of them.
  ReduceState exchange(const RowPass &Pass, ReduceState State) {
    int Distance = LaneStride;
    int End = LaneStride * Plan.Lanes;
    for (; Distance < std::min(End, B.getTarget().SubgroupSize); Distance *= 2)
      State = Pass.combine(State, shuffleState(State, Distance));
    while (Distance < End) {
      int Radix = std::min(End / Distance, GroupExchange::LargestRadix);
      State = combineAll(
          Pass, Exchange.share(State, Row.Width, LaneStride, Distance, Radix));
      Distance *= Radix;
    }
    return State;
  }

  RegionEmitter &E;
  ir::Builder &B;
  const Schedule &Plan;
  std::vector<RowPass> Passes;
  const int RowBegin;
  const int RowInner;
  /// From one lane of a slot to the next, in threads.
  const int LaneStride;
  const int RowWidth;
  GroupExchange Exchange;

  Value Lane;
  Value Split;
  /// Does not exist if every slot is.
  Value IsActive;
  Point Row;
  std::vector<Point> Held;
  /// Do not exist where a vector always is.
  std::vector<Value> HeldInside;
};

} // namespace

std::size_t emitReduce(RegionEmitter &Emitter) {
  ReduceKernel Kernel(Emitter);
  Emitter.forEachItem([&](Value Item) { Kernel.emit(Item); });
  return Kernel.getSplitParts();
}

} // namespace streamexecutor::detail
