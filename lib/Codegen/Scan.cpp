/// \file
/// Regions with a scan along the row. Each slot runs through one split,
/// starting from the carry that earlier kernels have left for it. No group
/// waits for another, and the order of the additions is fixed.

#include <algorithm>

#include "Codegen/Algorithms.h"
#include "Codegen/Slots.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;

ValueIndex findScan(const KernelStructure &Structure) {
  return std::ranges::find(Structure.Values, RegionValue::Kind::RowScan,
                           &RegionValue::What) -
         Structure.Values.begin();
}

class ScanKernel {
public:
  explicit ScanKernel(RegionEmitter &E)
      : E(E), B(E.getBuilder()), Plan(E.getPlan()), Along(Plan.OuterRank),
        Index(findScan(E.getStructure())), Scan(E.getStructure().Values[Index]),
        Rule(E.makeReducerFor(Index)), Outputs(E.findOutputs()),
        Team(std::min<int>(Plan.Lanes, B.getTarget().SubgroupSize)),
        Exchange(E, /*IsInLoop=*/true) {}

  void emit(Value Item) {
    bool IsSplit = Scan.Slot != NoPort;
    // What the totals read last may still be in the cache. A GPU's launches
    // take turns to go backwards anyway.
    if (IsSplit && Plan.GroupSize == 1)
      Item = E.get(Tiling::Items) - 1 - Item;
    Own = findSlot(E, Item, IsSplit);
    Identity = Rule->getIdentity(B);
    // Only -0 leaves every float as it is.
    if (Scan.getReduceOp() == ReduceOp::Sum && isInexact(Scan.Type))
      for (Value &Part : Identity)
        Part = -Part;
    Value Length = E.get(Tiling::SplitLength);
    Value Begin = Own.Split * Length;
    Value End = min(Begin + Length, E.get(Tiling::RowLength));
    if (Own.IsActive.exists())
      End = select(Own.IsActive, End, Begin);
    Accumulator Running(B, *Rule, Own.Row.Width, findStart(Begin));
    if (!Plan.IsAlongRow)
      return runAlone(Running, Begin, End, Plan.Unroll);

    Value VectorEnd = End - ((End - Begin) & (Plan.Width - 1));
    // Slots of one group take equally many steps, for the barriers' sake.
    B.loop(E.index(0), Own.IsActive.exists() ? Length : VectorEnd - Begin,
           Plan.Lanes * Plan.Unroll * Plan.Width,
           [&](Value Done) { step(Running, Begin + Done, VectorEnd); });
    if (Plan.Width > 1)
      runAlone(Running, VectorEnd, select(Own.Lane == 0, End, VectorEnd), 1);
  }

private:
  /// Of the states that some threads hold, in order.
  struct Totals {
    ReduceState BeforeOwn;
    ReduceState All;
  };

  Point locate(Value Coordinate, int Width = 1) const {
    Point At = Own.Row.makeChild();
    At.place(Along, Coordinate, Width);
    return At;
  }

  ReduceState findStart(Value Begin) {
    if (Scan.Slot == NoPort)
      return Identity;
    Value Key;
    if (Scan.getReduceOp() == ReduceOp::KeyedSum) {
      Point Previous = locate(max(Begin - 1, 0));
      Key = E.evaluate(Previous, Scan.Operands[1]).Real;
    }
    Element Carry =
        decode(Scan.Type, E.load(locate(max(Own.Split - 1, 0)), Scan.Slot));
    return selectState(Own.Split > 0, Rule->lift(Carry, Key), Identity);
  }

  void prefetch(std::span<Point> Points) {
    for (Point &At : Points) {
      E.prefetch(At, Scan.Operands[0]);
      if (Scan.getReduceOp() == ReduceOp::KeyedSum)
        E.prefetch(At, Scan.Operands[1]);
      E.prefetchOutputs(At, Outputs);
    }
  }

  /// One thread takes the elements one after another.
  void runAlone(const Accumulator &Running, Value Begin, Value End,
                int Unroll) {
    E.sweep(Begin, End, {E.index(0), 1, 1, Unroll},
            [&](std::span<const Value> Starts, int /*Width*/) {
              std::vector<Point> Points;
              for (Value Start : Starts)
                Points.push_back(locate(Start));
              prefetch(Points);
              for (Point &At : Points)
                At.Known[Index] =
                    Rule->finish(Running.add(E.lift(At, Index, *Rule)));
              E.emitOutputs(Points, Outputs);
            });
  }

  /// Each *team*, the lanes that can shuffle, takes consecutive vectors. So
  /// does each lane if the output is staged, which takes fewer shuffles.
  void step(const Accumulator &Running, Value First, Value End) {
    const bool TakesRuns = Plan.StagedPort != NoPort;
    Value Member = TakesRuns ? E.index(0) : Own.Lane & (Team - 1);
    First =
        First + ((((Own.Lane - Member) * Plan.Unroll) + Member) * Plan.Width);
    std::vector<Point> Points;
    std::vector<Value> Inside(Plan.Unroll);
    for (int U = 0; U < Plan.Unroll; ++U) {
      Value Start = First + (U * (TakesRuns ? 1 : Team) * Plan.Width);
      if (Plan.GroupSize > 1 || U > 0) {
        Inside[U] = Start < End;
        Start = select(Inside[U], Start, 0);
      }
      Points.push_back(locate(Start, Plan.Width));
      Points.back().IsLive = Inside[U];
    }
    prefetch(Points);

    std::vector<ReduceState> InVector;
    std::vector<ReduceState> InTeam;
    ReduceState TeamTotal;
    for (int U = 0; U < Plan.Unroll; ++U) {
      InVector.push_back(scanLanes(E.lift(Points[U], Index, *Rule)));
      ReduceState Last = selectState(
          Inside[U], extractLanes(InVector[U], Plan.Width - 1), Identity);
      auto [Before, All] = TakesRuns ? Totals{Identity, Last} : scanTeam(Last);
      InTeam.push_back(U ? Rule->combine(TeamTotal, Before) : Before);
      TeamTotal = U ? Rule->combine(TeamTotal, All) : All;
    }
    const Totals Runs =
        TakesRuns ? scanTeam(TeamTotal) : Totals{Identity, TeamTotal};
    auto [BeforeTeam, All] = scanTeams(Runs.All);
    BeforeTeam = Rule->combine(Running.get(), BeforeTeam);
    if (TakesRuns)
      BeforeTeam = Rule->combine(BeforeTeam, Runs.BeforeOwn);
    for (int U = 0; U < Plan.Unroll; ++U)
      Points[U].Known[Index] = Rule->finish(
          Rule->combine(Rule->combine(BeforeTeam, InTeam[U]), InVector[U]));
    Running.add(All);
    E.emitOutputs(Points, Outputs, Inside);
  }

  /// Gives each lane of a vector the state of the lanes up to it.
  ReduceState scanLanes(ReduceState State) {
    int Width = Plan.Width;
    auto Join = [&](absl::FunctionRef<ReduceState(int)> GetLane) {
      std::vector<std::vector<Value>> Parts(State.size());
      for (int Lane = 0; Lane < Width; ++Lane) {
        ReduceState One = GetLane(Lane);
        for (std::size_t Part = 0; Part < One.size(); ++Part)
          Parts[Part].push_back(One[Part]);
      }
      ReduceState Joined;
      for (const std::vector<Value> &Lanes : Parts)
        Joined.push_back(B.pack(Lanes));
      return Joined;
    };
    if (Plan.GroupSize > 1) {
      ReduceState Sum;
      return Join([&](int Lane) {
        ReduceState Next = extractLanes(State, Lane);
        return Sum = Lane ? Rule->combine(Sum, Next) : Next;
      });
    }
    // In a SIMD register, a step for all lanes costs no more than for one.
    for (int Gap = 1; Gap < Width; Gap *= 2)
      State = Rule->combine(Join([&](int Lane) {
                              return Lane < Gap
                                         ? Identity
                                         : extractLanes(State, Lane - Gap);
                            }),
                            State);
    return State;
  }

  Totals scanTeam(const ReduceState &State) {
    Totals Sum{Identity, State};
    for (int Distance = 1; Distance < Team; Distance *= 2) {
      Value IsLater = (Own.Lane & Distance) != 0;
      ReduceState Theirs = shuffleState(Sum.All, Distance);
      Sum.BeforeOwn = selectState(IsLater, Rule->combine(Theirs, Sum.BeforeOwn),
                                  Sum.BeforeOwn);
      Sum.All = Scan.getReduceOp() == ReduceOp::Custom
                    ? Rule->combine(selectState(IsLater, Theirs, Sum.All),
                                    selectState(IsLater, Sum.All, Theirs))
                    : Rule->combine(Theirs, Sum.All);
    }
    return Sum;
  }

  Totals scanTeams(const ReduceState &TeamTotal) {
    Totals Sum{Identity, TeamTotal};
    for (int Distance = Team; Distance < Plan.Lanes;) {
      int Radix = std::min(Plan.Lanes / Distance, GroupExchange::LargestRadix);
      std::vector<ReduceState> Others =
          Exchange.share(Sum.All, 1, 1, Distance, Radix);
      Value Digit = (Own.Lane / Distance) & (Radix - 1);
      ReduceState Before = Identity;
      Sum.All = Others[0];
      for (int Other = 1; Other < Radix; ++Other) {
        Before = selectState(Digit == Other, Sum.All, Before);
        Sum.All = Rule->combine(Sum.All, Others[Other]);
      }
      Sum.BeforeOwn = Rule->combine(Before, Sum.BeforeOwn);
      Distance *= Radix;
    }
    return Sum;
  }

  RegionEmitter &E;
  ir::Builder &B;
  const Schedule &Plan;
  /// The row's dimension.
  const int Along;
  const ValueIndex Index;
  const RegionValue &Scan;
  const std::unique_ptr<Reducer> Rule;
  const std::vector<std::size_t> Outputs;
  const int Team;
  GroupExchange Exchange;

  Slot Own;
  ReduceState Identity;
};

} // namespace

void emitScan(RegionEmitter &Emitter) {
  ScanKernel Kernel(Emitter);
  Emitter.forEachItem([&](Value Item) { Kernel.emit(Item); });
}

} // namespace streamexecutor::detail
