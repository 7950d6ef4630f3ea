#include "Codegen/Slots.h"

#include <algorithm>

namespace streamexecutor::detail {

using ir::Value;

Slot findSlot(RegionEmitter &E, Value Item, bool IsSplit) {
  const Schedule &Plan = E.getPlan();
  int Slots = Plan.GroupSize / Plan.Lanes;
  Value Local = E.getLocalId();
  Slot Own{.Lane = Plan.Lanes == 1   ? E.index(0)
                   : Plan.IsAlongRow ? Local & (Plan.Lanes - 1)
                                     : Local / Slots,
           .Split = E.index(0),
           .IsActive = {},
           .Row = E.makePoint()};
  bool IsStaged = Plan.StagedPort != NoPort;
  Value Used = IsStaged ? E.get(Tiling::TileLength) : E.index(Slots);
  Value InGroup = Plan.IsAlongRow ? Local / Plan.Lanes : Local & (Slots - 1);
  Value Number = Slots > 1 ? (Item * Used) + InGroup : Item;
  if (IsSplit) {
    auto [Split, Outer] =
        E.divide(Number, WordSource::tile(Tiling::PaddedOuterCount));
    Own.Split = Split;
    Number = Outer;
  }
  if (Slots > 1) {
    Own.IsActive = Number < E.get(Tiling::OuterCount);
    if (IsStaged)
      Own.IsActive = Own.IsActive & (InGroup < Used);
    if (IsSplit) {
      Own.IsActive = Own.IsActive & (Own.Split < E.get(Tiling::Splits));
      Own.Split = select(Own.IsActive, Own.Split, 0);
    }
    Number = select(Own.IsActive, Number, 0);
    Own.Row.IsLive = Own.IsActive;
  }

  int Inner = Plan.OuterRank - 1;
  if (Inner > 0) {
    auto [Rest, Vector] =
        E.divide(Number, WordSource::tile(Tiling::InnerCount));
    E.unflatten(Rest, 0, Inner, Own.Row);
    Number = Vector;
  }
  int Width = Plan.IsAlongRow ? 1 : Plan.Width;
  Value Start = Number * Width;
  // A last vector that is not full overlaps the one before.
  if (Width > 1 && Plan.HasTail)
    Start = min(Start, E.get(WordSource::extent(Inner)) - Width);
  Own.Row.place(Inner, Start, Width);
  return Own;
}

std::vector<ReduceState> GroupExchange::share(const ReduceState &State,
                                              int Width, int LaneStride,
                                              int Distance, int Radix) {
  // So that many reductions need no more memory than one.
  constexpr std::size_t PartsAtOnce = 3;
  int Threads = B.getGroupSize();
  Value Local = E.getLocalId();
  // Threads that agree read one copy, which the hardware broadcasts.
  Value First =
      (Local & ~((Distance * Radix) - 1)) + (Local & (LaneStride - 1));
  std::vector<ReduceState> Others(Radix);
  for (std::size_t Begin = 0; Begin < State.size(); Begin += PartsAtOnce) {
    std::size_t End = std::min(Begin + PartsAtOnce, State.size());
    if (std::exchange(IsInUse, true))
      B.barrier();
    for (std::size_t Part = Begin; Part < End; ++Part)
      for (int K = 0; K < Width; ++K)
        put(Part - Begin, Width, Local + (K * Threads),
            B.extract(State[Part], K));
    B.barrier();
    std::vector<Value> Lanes(Width);
    for (int Other = 0; Other < Radix; ++Other) {
      for (std::size_t Part = Begin; Part < End; ++Part) {
        for (int K = 0; K < Width; ++K)
          Lanes[K] = take(Part - Begin, Width,
                          First + ((Other * Distance) + (K * Threads)),
                          State[Part].getScalar());
        Others[Other].push_back(B.pack(Lanes));
      }
    }
  }
  return Others;
}

/// Shared arrays hold 32-bit words: one or two for each part of a state.
ir::MemoryId GroupExchange::getWords(std::size_t Part, int Half, int Width) {
  auto [Entry, IsNew] = Memories.try_emplace({Part, Half});
  if (IsNew)
    Entry->second = B.addMemory(
        {.Element = ir::Scalar::U32,
         .SharedCount = static_cast<std::size_t>(B.getGroupSize()) * Width});
  return Entry->second;
}

void GroupExchange::put(std::size_t Part, int Width, Value Index, Value Lane) {
  ir::Scalar Storage = getPartStorage(Lane);
  Value Bits = bitcast(convert(Lane, Storage), toUnsigned(Storage));
  for (int Half = 0; Half * 32 < getBitCount(Storage); ++Half)
    B.store(getWords(Part, Half, Width), Index,
            convert(Bits >> (Half * 32), ir::Scalar::U32));
}

Value GroupExchange::take(std::size_t Part, int Width, Value Index,
                          ir::Scalar Type) {
  if (Type == ir::Scalar::Bool)
    return B.load(getWords(Part, 0, Width), Index) != 0;
  Value Bits = B.constant(toUnsigned(Type), 0);
  for (int Half = 0; Half * 32 < getBitCount(Type); ++Half)
    Bits =
        Bits +
        (convert(B.load(getWords(Part, Half, Width), Index), toUnsigned(Type))
         << (Half * 32));
  return bitcast(Bits, Type);
}

} // namespace streamexecutor::detail
