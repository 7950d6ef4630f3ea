/// \file
/// A least-significant-digit radix sort. One thread moves its keys in order,
/// which is what makes each pass stable.

#include "Codegen/Sort/SortEmitter.h"

namespace streamexecutor::detail {
namespace {

using ir::Scalar;
using ir::Value;
using Storage = SortEmitter::Storage;

/// The columns of one row that a group works on, and a counter for each digit.
class Chunk {
public:
  Chunk(SortEmitter &E, Value Chunks)
      : E(E), B(E.B),
        Counters(
            B.addMemory({.Element = Scalar::I64, .SharedCount = RadixDigits})) {
    Row = E.getGroup() / Chunks;
    Number = E.getGroup() - Row * Chunks;
    Value Size = (E.getLength() + Chunks - 1) / Chunks;
    RowStart = Row * E.getLength();
    Begin = Number * Size;
    End = min(Begin + Size, E.getLength());
  }

  void forEachDigit(absl::FunctionRef<void(Value)> Body) {
    B.loop(zero(), RadixDigits, 1, Body);
  }
  Value getCount(Value Digit) { return B.load(Counters, Digit); }

  void count(const Storage &From, Value Pass) {
    forEachDigit([&](Value Digit) { B.store(Counters, Digit, zero()); });
    sweep([&](Value Column, int Lanes) { advance(From, Column, Lanes, Pass); });
  }

  /// `Tally` gives a digit's count in earlier chunks, and in the whole row.
  void place(absl::FunctionRef<std::pair<Value, Value>(Value)> Tally) {
    ir::Variable Next = B.declare(RowStart);
    forEachDigit([&](Value Digit) {
      auto [Earlier, Total] = Tally(Digit);
      B.store(Counters, Digit, B.get(Next) + Earlier);
      B.set(Next, B.get(Next) + Total);
    });
  }

  void move(const Storage &From, const Storage &To, Value Pass) {
    sweep([&](Value Column, int Lanes) {
      std::vector<SortEmitter::Item> Moved;
      for (int Lane = 0; Lane < Lanes; ++Lane)
        Moved.push_back(E.load(From, RowStart + Column + Lane, Column + Lane));
      std::vector<Value> Places = advance(From, Column, Lanes, Pass);
      for (int Lane = 0; Lane < Lanes; ++Lane)
        E.store(To, Places[Lane], Moved[Lane]);
    });
  }

  Value zero() { return B.constant(Scalar::I64, 0); }

  Value Row;
  /// Among the row's chunks.
  Value Number;

private:
  /// Takes the keys in batches. That finds their digits side by side, and lets
  /// loads go before stores whose addresses are still unknown.
  void sweep(absl::FunctionRef<void(Value Column, int Lanes)> Body) {
    constexpr int Batch = 8;
    Value Tail = End - ((End - Begin) & (Batch - 1));
    B.loop(Begin, Tail, Batch, [&](Value Column) { Body(Column, Batch); });
    B.loop(Tail, End, 1, [&](Value Column) { Body(Column, 1); });
  }

  /// Adds one to the counter of each key's digit, and gives the old values.
  std::vector<Value> advance(const Storage &From, Value Column, int Lanes,
                             Value Pass) {
    SortWords Rank = E.rank(E.loadKey(From, RowStart + Column, Lanes));
    Value Word =
        Rank.size() == 1 ? Rank[0] : select(Pass < 8, Rank[1], Rank[0]);
    Value Shift = convert((Pass & 7) * 8, Word.getScalar());
    Value Digits = (Word >> Shift) & (RadixDigits - 1);
    std::vector<Value> Old;
    for (int Lane = 0; Lane < Lanes; ++Lane) {
      Value Digit = convert(B.extract(Digits, Lane), Scalar::I64);
      Old.push_back(getCount(Digit));
      B.store(Counters, Digit, Old.back() + 1);
    }
    return Old;
  }

  SortEmitter &E;
  ir::Builder &B;
  const ir::MemoryId Counters;
  Value RowStart;
  Value Begin;
  Value End;
};

} // namespace

ir::Function generateRadixRows(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 2, false);
  ir::Builder &B = E.B;
  Value One = B.constant(Scalar::I64, 1);
  Chunk Whole(E, One);
  auto Run = [&](const Storage &From, const Storage &To, Value Pass) {
    Whole.count(From, Pass);
    Whole.place([&](Value Digit) {
      return std::pair(Whole.zero(), Whole.getCount(Digit));
    });
    Whole.move(From, To, Pass);
  };
  Value Passes = E.getExtraWord(0);
  Run(E.Input, E.Outputs[0], Whole.zero());
  B.loop(One, Passes, 2, [&](Value Pass) {
    Run(E.Outputs[0], E.Outputs[1], Pass);
    B.when(Pass + 1 < Passes,
           [&] { Run(E.Outputs[1], E.Outputs[0], Pass + 1); });
  });
  return B.finish("se_sort_radix_rows");
}

ir::Function generateRadixCount(const CodeTarget &Target,
                                const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 1, false);
  Chunk Own(E, E.getExtraWord(0));
  Own.count(E.Input, E.getExtraWord(1));
  Own.forEachDigit([&](Value Digit) {
    E.store(E.Outputs[0], E.getGroup() * RadixDigits + Digit,
            {{}, Own.getCount(Digit)});
  });
  return E.B.finish("se_sort_radix_count");
}

ir::Function generateRadixMove(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen) {
  SortEmitter E(Target, Chosen, 1, true);
  ir::Builder &B = E.B;
  Value Chunks = E.getExtraWord(0);
  Chunk Own(E, Chunks);
  Own.place([&](Value Digit) {
    ir::Variable Earlier = B.declare(Own.zero());
    ir::Variable Total = B.declare(Own.zero());
    B.loop(Own.zero(), Chunks, 1, [&](Value Other) {
      Value Count =
          B.load(E.Table, (Own.Row * Chunks + Other) * RadixDigits + Digit);
      B.set(Earlier, B.get(Earlier) + select(Other < Own.Number, Count, 0));
      B.set(Total, B.get(Total) + Count);
    });
    return std::pair(B.get(Earlier), B.get(Total));
  });
  Own.move(E.Input, E.Outputs[0], E.getExtraWord(1));
  return B.finish("se_sort_radix_move");
}

} // namespace streamexecutor::detail
