/// \file
/// A tile holds entries in shared memory: a key's rank, then a tag that says
/// where the key is. No two are equal, so any way of sorting them is stable.
/// Keys and positions move only once, when the tags are in order.

#include <algorithm>
#include <bit>
#include <vector>

#include "Codegen/Sort/SortEmitter.h"

namespace streamexecutor::detail {
namespace {

using ir::Scalar;
using ir::Value;
using Entries = std::vector<SortWords>;

/// The tag is the low 16 bits of the last word.
absl::InlinedVector<Scalar, 3> getEntryWords(DType Type) {
  switch (getByteCount(Type)) {
  case 16:
    return {Scalar::U64, Scalar::U64, Scalar::U16};
  case 8:
    return {Scalar::U64, Scalar::U16};
  case 4:
    return {Scalar::U64};
  default:
    return {Scalar::U32};
  }
}

/// Room for the slots, for the gaps between them, and for a merge to look past
/// the end.
int countPaddedSlots(const SortVariant &Variant) {
  return (Variant.Threads + 2) * (Variant.Items + 1);
}

Value divideUp(Value Count, const ir::Operand &Unit) {
  return (Count + Unit - 1) / Unit;
}

/// How many of the first `Diagonal` merged keys come from the first run.
/// `SecondWins(I, J)` says whether key J of the second precedes key I of it.
Value findSplit(Value Diagonal, Value FirstCount, Value SecondCount,
                absl::FunctionRef<Value(Value, Value)> SecondWins) {
  ir::Builder &B = Diagonal.getBuilder();
  ir::Variable Low = B.declare(max(Diagonal - SecondCount, 0));
  ir::Variable High = B.declare(min(Diagonal, FirstCount));
  B.loop(B.constant(Scalar::I32, 0), 64, 1, [&](Value /*Step*/) {
    Value From = B.get(Low);
    Value To = B.get(High);
    B.breakIf(From >= To);
    Value Middle = (From + To) >> 1;
    Value Wins = SecondWins(Middle, Diagonal - 1 - Middle);
    B.set(Low, select(Wins, From, Middle + 1));
    B.set(High, select(Wins, Middle, To));
  });
  return B.get(Low);
}

/// Batcher's odd-even merge sort, for a power of two.
void sortInRegisters(Entries &Own) {
  std::size_t Count = Own.size();
  for (std::size_t Run = 1; Run < Count; Run *= 2)
    for (std::size_t Gap = Run; Gap > 0; Gap /= 2)
      for (std::size_t Start = Gap % Run; Start + Gap < Count; Start += 2 * Gap)
        for (std::size_t I = Start; I < Start + Gap; ++I) {
          if (I / (2 * Run) != (I + Gap) / (2 * Run))
            continue;
          Value Swaps = isLess(Own[I + Gap], Own[I]);
          SortWords Smaller = selectWords(Swaps, Own[I + Gap], Own[I]);
          Own[I + Gap] = selectWords(Swaps, Own[I], Own[I + Gap]);
          Own[I] = Smaller;
        }
}

class Tile {
public:
  explicit Tile(SortEmitter &E)
      : E(E), B(E.B), Items(E.Variant.Items),
        TakesTurns(B.getGroupSize() == 1) {
    std::size_t Slots = countPaddedSlots(E.Variant);
    for (Scalar Word : getEntryWords(E.Variant.Type))
      Words.push_back(B.addMemory(
          {.Element = Word, .SharedCount = TakesTurns ? 2 * Slots : Slots}));
    if (TakesTurns)
      Half = B.declare(B.constant(Scalar::I32, 0));
  }

  /// Where `IsPadding` holds, an entry that follows those of smaller tags.
  SortWords makeEntry(Value Index, Value Tag, Value IsPadding = {}) {
    SortWords Entry = E.rank(E.loadKey(E.Input, Index));
    if (IsPadding.exists())
      for (Value &Word : Entry)
        Word = select(IsPadding, -1, Word);
    Scalar Last = B.getMemory(Words.back()).Element;
    Tag = convert(convert(Tag, Scalar::U32), Last);
    if (Words.size() > 1)
      Entry.push_back(Tag);
    else
      Entry[0] = (convert(Entry[0], Last) << (getBitCount(Last) / 2)) | Tag;
    return Entry;
  }

  Value getTag(Value Slot) {
    return convert(B.load(Words.back(), locate(Slot)) & 0xffff, Scalar::I32);
  }

  /// Gives each of the first `Active` threads' slots the entries that `Make`
  /// computes for that thread. It may read the tile as it was before.
  void rewrite(Value Active, absl::FunctionRef<Entries(Value)> Make) {
    if (TakesTurns)
      return rewriteInTurns(Active, Make);
    Value Thread = B.localId();
    std::vector<ir::Variable> Held;
    for (int Item = 0; Item < Items; ++Item)
      for (ir::MemoryId Word : Words)
        Held.push_back(B.declare(B.constant(B.getMemory(Word).Element, 0)));
    B.when(Thread < Active, [&] {
      auto Next = Held.begin();
      for (const SortWords &Entry : Make(Thread))
        for (Value Word : Entry)
          B.set(*Next++, Word);
    });
    B.barrier();
    auto Next = Held.begin();
    for (int Item = 0; Item < Items; ++Item)
      for (ir::MemoryId Word : Words)
        B.store(Word, Thread * (Items + 1) + Item, B.get(*Next++));
    B.barrier();
  }

  /// Fills the first `Count` slots, neighbouring threads taking neighbours.
  void fill(Value Count, absl::FunctionRef<SortWords(Value)> Make) {
    sweep<SortWords>(Count, Make, [&](Value Slot, const SortWords &Entry) {
      store(locate(Slot), Entry);
    });
    B.barrier();
  }

  /// Writes `Count` consecutive outputs.
  void drain(Value Start, Value Count,
             absl::FunctionRef<SortEmitter::Item(Value)> Fetch) {
    sweep<SortEmitter::Item>(
        Count, Fetch, [&](Value Place, const SortEmitter::Item &Moved) {
          E.store(E.Outputs[0], Start + convert(Place, Scalar::I64), Moved);
        });
  }

  /// One thread's entries, from `Diagonal` on, of the merge of the slots
  /// [Begin, Middle) and [Middle, End). Those past the end are arbitrary.
  Entries merge(Value Begin, Value Middle, Value End, Value Diagonal) {
    Value Taken = findSplit(Diagonal, Middle - Begin, End - Middle,
                            [&](Value I, Value J) {
                              return isLess(load(Middle + J), load(Begin + I));
                            });
    Value I = Begin + Taken;
    Value J = Middle + Diagonal - Taken;
    SortWords First = load(I);
    SortWords Second = load(J);
    Entries Merged;
    for (int Item = 0; Item < Items; ++Item) {
      Value SecondWins = (J < End) & ((I >= Middle) | isLess(Second, First));
      Merged.push_back(selectWords(SecondWins, Second, First));
      Value Next = select(SecondWins, J, I) + 1;
      SortWords Fresh = load(Next);
      I = select(SecondWins, I, Next);
      J = select(SecondWins, Next, J);
      First = selectWords(SecondWins, First, Fresh);
      Second = selectWords(SecondWins, Fresh, Second);
    }
    return Merged;
  }

private:
  /// A gap after each thread's slots spreads the threads over the banks.
  Value locate(Value Slot) {
    Value Padded = Slot + (Slot >> std::countr_zero<unsigned>(Items));
    return TakesTurns ? Padded + B.get(Half) : Padded;
  }

  SortWords load(Value Slot) {
    Value Place = locate(Slot);
    SortWords Entry;
    for (ir::MemoryId Word : Words)
      Entry.push_back(B.load(Word, Place));
    return Entry;
  }

  void store(Value Place, const SortWords &Entry) {
    for (std::size_t Word = 0; Word < Words.size(); ++Word)
      B.store(Words[Word], Place, Entry[Word]);
  }

  void rewriteInTurns(Value Active, absl::FunctionRef<Entries(Value)> Make) {
    Value Other = countPaddedSlots(E.Variant) - B.get(Half);
    B.loop(B.localId(), Active, 1, [&](Value Thread) {
      Entries Own = Make(Thread);
      for (int Item = 0; Item < Items; ++Item)
        store(Other + Thread * (Items + 1) + Item, Own[Item]);
    });
    B.set(Half, Other);
  }

  /// Reads several places before it writes any, so that the loads overlap.
  template <typename T>
  void sweep(Value Count, absl::FunctionRef<T(Value)> Read,
             absl::FunctionRef<void(Value, const T &)> Write) {
    int Step = B.getGroupSize();
    int Batch = TakesTurns ? 1 : std::min(Items, 8);
    B.loop(B.localId(), Count, Step * Batch, [&](Value Start) {
      std::vector<T> Held;
      for (int I = 0; I < Batch; ++I)
        Held.push_back(Read(I ? min(Start + I * Step, Count - 1) : Start));
      for (int I = 0; I < Batch; ++I)
        B.when(I ? Start + I * Step < Count : Value(),
               [&] { Write(Start + I * Step, Held[I]); });
    });
  }

  SortEmitter &E;
  ir::Builder &B;
  const int Items;
  /// A group of one plays each thread in turn, and so must write to one half of
  /// its memory while it reads the other.
  const bool TakesTurns;
  ir::Variable Half;
  absl::InlinedVector<ir::MemoryId, 3> Words;
};

/// Where a tile lies among the pairs of runs that a pass merges. All are I64.
struct MergePlace {
  MergePlace(SortEmitter &E, Value TileNumber) {
    int Slots = E.Variant.Threads * E.Variant.Items;
    Value Length = E.getLength();
    Value Run = E.getExtraWord(0);
    Value Tiles = divideUp(Length, Slots);
    Value Row = TileNumber / Tiles;
    Value Column = (TileNumber - Row * Tiles) * Slots;
    Diagonal = Column & (Run * 2 - 1);
    Value Rest = Length - (Column - Diagonal);
    Start = Row * Length + Column - Diagonal;
    FirstCount = min(Rest, Run);
    SecondCount = min(Rest - FirstCount, Run);
  }

  /// Of the pair.
  Value Start;
  /// Of the tile, within the pair.
  Value Diagonal;
  Value FirstCount;
  Value SecondCount;
};

} // namespace

void chooseTile(const CodeTarget &Target, std::int64_t Length,
                SortVariant &Variant) {
  bool IsSerial = Target.MaxGroupSize == 1;
  std::size_t EntryBytes = 0;
  for (Scalar Word : getEntryWords(Variant.Type))
    EntryBytes += (IsSerial ? 2 : 1) * getBitCount(Word) / 8;
  // Small groups mean a CPU, whose OpenCL compiles long kernels slowly.
  if (Length <= 4 || (!IsSerial && Target.GroupSize < 256))
    Variant.Items = 4;
  else
    Variant.Items = Length <= 8 || getByteCount(Variant.Type) == 16 ? 8 : 16;
  Variant.Threads = IsSerial ? 256 : Target.GroupSize;
  while (Variant.Threads > 1 &&
         countPaddedSlots(Variant) * EntryBytes > Target.SharedBytes)
    Variant.Threads /= 2;
}

ir::Function generateTileSort(const CodeTarget &Target,
                              const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 1, false);
  ir::Builder &B = E.B;
  Tile Slots(E);
  const int Items = E.Variant.Items;
  const int Capacity = E.Variant.Threads * Items;
  auto Widen = [](Value V) { return convert(V, Scalar::I64); };
  auto Narrow = [](Value V) { return convert(V, Scalar::I32); };

  // The tile holds `Rows` rows of `Length` keys, `Width` threads to a row.
  Value Pieces = Narrow(divideUp(E.getLength(), Capacity));
  Value Batch = B.groupId() / Pieces;
  Value FirstColumn = Widen(B.groupId() - Batch * Pieces) * Capacity;
  Value Length = Narrow(min(E.getLength() - FirstColumn, Capacity));
  Value Width = divideUp(Length, Items);
  Value MostRows = Widen(select(Pieces > 1, 1, E.Variant.Threads / Width));
  Value FirstRow = Widen(Batch) * MostRows;
  Value Rows = Narrow(min(E.getRows() - FirstRow, MostRows));
  Value Start = FirstRow * E.getLength() + FirstColumn;
  Value Active = Rows * Width;

  // Exact for numbers and divisors up to 2^12, and cheaper than dividing.
  auto MakeDivider = [](Value Divisor) {
    Value Factor = convert(
        divideUp(Divisor.getBuilder().constant(Scalar::I32, 1 << 24), Divisor),
        Scalar::U32);
    return [Factor](Value Number) {
      Value Product = convert(convert(Number, Scalar::U32), Scalar::U64) *
                      convert(Factor, Scalar::U64);
      return convert(Product >> 24, Scalar::I32);
    };
  };
  auto RowOfThread = MakeDivider(Width);
  auto RowOfKey = MakeDivider(Length);

  Slots.rewrite(Active, [&](Value Thread) {
    Value Row = RowOfThread(Thread);
    Entries Own;
    for (int Item = 0; Item < Items; ++Item) {
      Value Column = Thread - Row * Width + Width * Item;
      Own.push_back(
          Slots.makeEntry(Start + Widen(Row * Length + min(Column, Length - 1)),
                          Column, Column >= Length));
    }
    sortInRegisters(Own);
    return Own;
  });

  B.loop(B.constant(Scalar::I32, 0), 16, 1, [&](Value Round) {
    Value Run = 1 << Round;
    B.breakIf(Run >= Width);
    Slots.rewrite(Active, [&](Value Thread) {
      Value RowBegin = RowOfThread(Thread) * Width;
      Value Rank = (Thread - RowBegin) & (Run * 2 - 1);
      Value Begin = Thread - Rank;
      return Slots.merge(
          Begin * Items, min(Begin + Run, RowBegin + Width) * Items,
          min(Begin + Run * 2, RowBegin + Width) * Items, Rank * Items);
    });
  });

  Slots.drain(Start, Rows * Length, [&](Value Place) {
    Value Row = RowOfKey(Place);
    Value Tag = Slots.getTag(Place + Row * (Width * Items - Length));
    return E.load(E.Input, Start + Widen(Row * Length + Tag),
                  FirstColumn + Widen(Tag));
  });
  return B.finish("se_sort_tiles");
}

ir::Function generateMergeSplit(const CodeTarget &Target,
                                const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 1, false);
  ir::Builder &B = E.B;
  Value Number =
      E.getGroup() * B.getGroupSize() + convert(B.localId(), Scalar::I64);
  Value Tiles = divideUp(E.getLength(), E.Variant.Threads * E.Variant.Items);
  B.when(Number < E.getRows() * Tiles, [&] {
    MergePlace At(E, Number);
    auto RankAt = [&](Value Place) {
      return E.rank(E.loadKey(E.Input, At.Start + Place));
    };
    Value Split = findSplit(
        At.Diagonal, At.FirstCount, At.SecondCount, [&](Value I, Value J) {
          return isLess(RankAt(At.FirstCount + J), RankAt(I));
        });
    E.store(E.Outputs[0], Number, {{}, Split});
  });
  return B.finish("se_sort_split");
}

ir::Function generateTileMerge(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 1, true);
  ir::Builder &B = E.B;
  Tile Slots(E);
  const int Items = E.Variant.Items;
  const int Capacity = E.Variant.Threads * Items;

  MergePlace At(E, E.getGroup());
  Value Rest = At.FirstCount + At.SecondCount - At.Diagonal;
  Value IsLast = Rest <= Capacity;
  Value Split = B.load(E.Table, E.getGroup());
  Value NextSplit =
      select(IsLast, At.FirstCount,
             B.load(E.Table, select(IsLast, E.getGroup(), E.getGroup() + 1)));
  Value Count = convert(min(Rest, Capacity), Scalar::I32);
  Value Middle = convert(NextSplit - Split, Scalar::I32);
  Value FirstStart = At.Start + Split;
  Value SecondStart = At.Start + At.FirstCount + At.Diagonal - NextSplit;
  auto Locate = [&](Value Tag) {
    return select(Tag < Middle, FirstStart, SecondStart) +
           convert(Tag, Scalar::I64);
  };

  Slots.fill(Count,
             [&](Value Slot) { return Slots.makeEntry(Locate(Slot), Slot); });
  Slots.rewrite(divideUp(Count, Items), [&](Value Thread) {
    return Slots.merge(B.constant(Scalar::I32, 0), Middle, Count,
                       Thread * Items);
  });
  Slots.drain(At.Start + At.Diagonal, Count, [&](Value Place) {
    return E.load(E.Input, Locate(Slots.getTag(Place)), {});
  });
  return B.finish("se_sort_merge");
}

} // namespace streamexecutor::detail
