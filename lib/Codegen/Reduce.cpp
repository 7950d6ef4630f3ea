/// \file
/// Regions with row reductions. A group takes several *slots*, each an outer
/// position (or a vector of them) in one split of the row; the *lanes* of a
/// slot share its row, and exchange their states after each pass.

#include <map>

#include "Codegen/Algorithms.h"
#include "Codegen/RegionTraits.h"
#include "Codegen/RowPass.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;
using Stage = Schedule::Stage;

class ReduceKernel {
public:
  explicit ReduceKernel(RegionEmitter &E)
      : E(E), B(E.getBuilder()), Plan(E.getPlan()), Passes(RowPass::plan(E)),
        RowBegin(Plan.OuterRank), RowInner(RowBegin + Plan.RowRank - 1),
        Slots(Plan.GroupSize / Plan.Lanes),
        LaneStride(Plan.IsAlongRow ? 1 : Slots),
        RowWidth(Plan.IsAlongRow ? Plan.Width : 1) {}

  std::size_t getSplitParts() const { return Passes[0].getSplitParts(); }

  void emit(Value Item) {
    findSlot(Item);
    if (Plan.HeldVectors)
      holdRow();
    Value IsWriter = Plan.Lanes > 1 ? both(IsActive, Lane == 0) : IsActive;
    for (RowPass &Pass : Passes) {
      ReduceState Own = Plan.HeldVectors ? visitHeld(Pass) : stream(Pass);
      if (Pass.hasReductions())
        Pass.conclude(Row, exchange(Pass, Own), Split, IsWriter);
    }
    if (Plan.Part != Stage::Partial)
      E.emitOutputs({&Row, 1}, E.findOutputs(/*AlongRow=*/false),
                    {&IsWriter, 1});
  }

private:
  bool isCooperative() const { return Plan.GroupSize > 1; }

  /// Slots past the end repeat the first one and write nothing, so that every
  /// thread reaches each barrier.
  void findSlot(Value Item) {
    Value Local = E.getLocalId();
    Lane = Plan.Lanes == 1   ? E.index(0)
           : Plan.IsAlongRow ? Local & (Plan.Lanes - 1)
                             : Local / Slots;
    Value Slot = Item * Slots;
    if (Slots > 1)
      Slot =
          Slot + (Plan.IsAlongRow ? Local / Plan.Lanes : Local & (Slots - 1));
    Split = E.index(0);
    if (Plan.Part == Stage::Partial) {
      auto [Which, Own] =
          E.divide(Slot, WordSource::tile(Tiling::PaddedOuterCount));
      Split = Which;
      Slot = Own;
    }
    if (Slots > 1) {
      IsActive = Slot < E.get(Tiling::OuterCount);
      if (Plan.Part == Stage::Partial) {
        IsActive = IsActive & (Split < E.get(Tiling::Splits));
        Split = select(IsActive, Split, 0);
      }
      Slot = select(IsActive, Slot, 0);
    }

    Row = E.makePoint();
    int Inner = RowBegin - 1;
    if (Inner > 0) {
      auto [Rest, Own] = E.divide(Slot, WordSource::tile(Tiling::InnerCount));
      E.unflatten(Rest, 0, Inner, Row);
      Slot = Own;
    }
    int Width = Plan.IsAlongRow ? 1 : Plan.Width;
    Value Start = Slot * Width;
    // A last vector that is not full overlaps the one before.
    if (Width > 1 && Plan.HasTail)
      Start = min(Start, E.get(WordSource::extent(Inner)) - Width);
    Row.place(Inner, Start, Width);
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
    for (std::size_t K = 0; K < States.size(); ++K) {
      States[K] = foldLanes(Pass, States[K], RowWidth);
      if (!HeldInside[K].exists())
        continue;
      for (std::size_t Part = 0; Part < Identity.size(); ++Part)
        States[K][Part] =
            select(HeldInside[K], States[K][Part], Identity[Part]);
    }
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
      ReduceState Sum = combineAll(Pass, Pass.visit(Points));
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
    constexpr int LargestRadix = 8;
    int Distance = LaneStride;
    int End = LaneStride * Plan.Lanes;
    for (; Distance < std::min(End, B.getTarget().SubgroupSize);
         Distance *= 2) {
      ReduceState Theirs;
      for (Value Part : State)
        Theirs.push_back(B.shuffle(Part, Distance));
      State = Pass.combine(State, Theirs);
    }
    while (Distance < End) {
      int Radix = std::min(End / Distance, LargestRadix);
      State = exchangeInMemory(Pass, State, Distance, Radix);
      Distance *= Radix;
    }
    return State;
  }

  /// Combines the states of `Radix` threads that are `Distance` apart, a few
  /// parts at a time so that many reductions need no more memory than one.
  ReduceState exchangeInMemory(const RowPass &Pass, const ReduceState &State,
                               int Distance, int Radix) {
    Value Local = E.getLocalId();
    // All threads of a run of `Distance / LaneStride` lanes agree by now, so
    // they read one copy, which the hardware broadcasts.
    Value First =
        (Local & ~((Distance * Radix) - 1)) + (Local & (LaneStride - 1));
    constexpr std::size_t PartsAtOnce = 3;
    std::vector<ReduceState> Others(Radix);
    for (std::size_t Begin = 0; Begin < State.size(); Begin += PartsAtOnce) {
      std::size_t End = std::min(Begin + PartsAtOnce, State.size());
      if (std::exchange(HasExchanged, true))
        B.barrier();
      for (std::size_t Part = Begin; Part < End; ++Part)
        for (int K = 0; K < Row.Width; ++K)
          put(Part - Begin, Local + (K * Plan.GroupSize),
              B.extract(State[Part], K));
      B.barrier();
      std::vector<Value> Lanes(Row.Width);
      for (int Other = 0; Other < Radix; ++Other) {
        for (std::size_t Part = Begin; Part < End; ++Part) {
          for (int K = 0; K < Row.Width; ++K)
            Lanes[K] = take(Part - Begin,
                            First + ((Other * Distance) + (K * Plan.GroupSize)),
                            State[Part].getScalar());
          Others[Other].push_back(B.pack(Lanes));
        }
      }
    }
    return combineAll(Pass, std::move(Others));
  }

  /// Shared arrays hold 32-bit words: one or two for each part of a state.
  ir::MemoryId getWords(std::size_t Part, int Half) {
    auto [Entry, IsNew] = Exchanges.try_emplace({Part, Half});
    if (IsNew)
      Entry->second =
          B.addMemory({.Element = ir::Scalar::U32,
                       .SharedCount = static_cast<std::size_t>(Plan.GroupSize) *
                                      Row.Width});
    return Entry->second;
  }

  void put(std::size_t Part, Value Index, Value Lane) {
    ir::Scalar Storage = getPartStorage(Lane);
    Value Bits = bitcast(convert(Lane, Storage), toUnsigned(Storage));
    for (int Half = 0; Half * 32 < getBitCount(Storage); ++Half)
      B.store(getWords(Part, Half), Index,
              convert(Bits >> (Half * 32), ir::Scalar::U32));
  }

  Value take(std::size_t Part, Value Index, ir::Scalar Type) {
    if (Type == ir::Scalar::Bool)
      return B.load(getWords(Part, 0), Index) != 0;
    Value Bits = B.constant(toUnsigned(Type), 0);
    for (int Half = 0; Half * 32 < getBitCount(Type); ++Half)
      Bits =
          Bits + (convert(B.load(getWords(Part, Half), Index), toUnsigned(Type))
                  << (Half * 32));
    return bitcast(Bits, Type);
  }

  RegionEmitter &E;
  ir::Builder &B;
  const Schedule &Plan;
  std::vector<RowPass> Passes;
  const int RowBegin;
  const int RowInner;
  const int Slots;
  /// From one lane of a slot to the next, in threads.
  const int LaneStride;
  const int RowWidth;

  Value Lane;
  Value Split;
  /// Does not exist if every slot is.
  Value IsActive;
  Point Row;
  std::vector<Point> Held;
  /// Do not exist where a vector always is.
  std::vector<Value> HeldInside;
  std::map<std::pair<std::size_t, int>, ir::MemoryId> Exchanges;
  bool HasExchanged = false;
};

} // namespace

std::size_t emitReduce(RegionEmitter &Emitter) {
  ReduceKernel Kernel(Emitter);
  Emitter.forEachItem([&](Value Item) { Kernel.emit(Item); });
  return Kernel.getSplitParts();
}

} // namespace streamexecutor::detail
