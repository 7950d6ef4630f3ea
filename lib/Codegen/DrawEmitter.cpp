/// \file
/// The part of RegionEmitter that deals blocks of random elements to lanes.

#include <bit>

#include "Codegen/Draws.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {
namespace {

using ir::Scalar;
using ir::Value;

Value gatherLanes(ir::Builder &B, int Count,
                  absl::FunctionRef<Value(int)> GetLane) {
  std::vector<Value> Lanes(Count);
  for (int Lane = 0; Lane < Count; ++Lane)
    Lanes[Lane] = GetLane(Lane);
  return B.pack(Lanes);
}

/// One Draw at one point. Positions are U64, and values are real.
struct BlockSource {
  /// `Ahead` counts blocks from the one that holds `Position`.
  std::vector<Element> getBlock(Value Position,
                                const ir::Operand &Ahead) const {
    int Shift = std::countr_zero(static_cast<unsigned>(BlockSize));
    return emitBlock(Law, Type, FirstCounter + (Position >> Shift) + Ahead, Key,
                     Parameter);
  }

  /// A whole block for each lane.
  Value drawEach(Value Positions) const {
    std::vector<Element> Block = getBlock(Positions, 0);
    Value Picked = Block[0].Real;
    for (int Place = 1; Place < BlockSize; ++Place)
      Picked = select(getPlace(Positions) == Place, Block[Place].Real, Picked);
    return Picked;
  }

  /// The `Blocks` blocks from `Ahead` past the one that holds `First`.
  Value drawBlocks(Value First, int Blocks, const ir::Operand &Ahead) const {
    ir::Builder &B = First.getBuilder();
    std::vector<Element> Batch =
        getBlock(First, numberLanes(B, Scalar::U64, Blocks) + Ahead);
    return gatherLanes(B, Blocks * BlockSize, [&](int Lane) {
      return B.extract(Batch[Lane % BlockSize].Real, Lane / BlockSize);
    });
  }

  /// Consecutive elements. Unless they start a block, they may need a second
  /// batch of blocks; a loop draws that first, so the code appears once.
  Value drawRun(Value First, int Width, bool NeverStraddles) const {
    ir::Builder &B = First.getBuilder();
    int Blocks = (Width + BlockSize - 1) / BlockSize;
    int Span = Blocks * BlockSize;
    Value Zeros = B.splat(B.constant(getValueScalar(Type), 0), Span);
    ir::Variable Head = B.declare(Zeros);
    ir::Variable Rest = B.declare(Zeros);
    Value Skipped = getPlace(First);
    Value Extra = NeverStraddles ? B.constant(Scalar::I32, 0)
                                 : convert(Skipped > Span - Width, Scalar::I32);
    B.loop(-Extra, 1, 1, [&](Value Step) {
      Value Ahead = convert(convert(Step * -Blocks, Scalar::U32), Scalar::U64);
      B.set(Rest, B.get(Head));
      B.set(Head, drawBlocks(First, Blocks, Ahead));
    });
    B.when(Skipped != 0, [&] {
      Value Batches[] = {B.get(Head), B.get(Rest)};
      Value Shifted = Batches[0];
      for (int By = 1; By < BlockSize; ++By)
        Shifted =
            select(Skipped == By,
                   gatherLanes(B, Span,
                               [&](int Lane) {
                                 return B.extract(Batches[(Lane + By) / Span],
                                                  (Lane + By) % Span);
                               }),
                   Shifted);
      B.set(Head, Shifted);
    });
    return B.extract(B.get(Head), 0, Width);
  }

  Value getPlace(Value Position) const {
    return convert(Position, Scalar::U32) & (BlockSize - 1);
  }

  Distribution Law;
  DType Type;
  int BlockSize;
  Value FirstCounter;
  std::array<Value, 2> Key;
  Element Parameter;
};

} // namespace

Element RegionEmitter::draw(Point &At, const RegionValue &Wanted) {
  auto Law = static_cast<Distribution>(Wanted.Op);
  BlockSource Source{Law,
                     Wanted.Type,
                     getInfo(Law, Wanted.Type).BlockSize,
                     evaluate(At, Wanted.Operands[0]).Real,
                     {getConstantWord(Wanted.Operands[2], 0),
                      getConstantWord(Wanted.Operands[2], 1)},
                     evaluate(At, Wanted.Operands[1])};
  const Port &P = Structure.Ports[Wanted.Slot];
  auto ToPosition = [&](Value Index) {
    return convert(convert(Index, Scalar::I64), Scalar::U64) +
           B.word(findWord({WordSource::Kind::PortOffset, Wanted.Slot}));
  };
  if (getVectorClass(At, P) != StrideClass::One || At.Width == 1 ||
      Source.BlockSize == 1)
    return {Wanted.Type, Source.drawEach(ToPosition(getPositions(At, P)))};
  Value First = ToPosition(getElementIndex(At, P));
  bool IsAligned = Structure.Plan.HasAlignedDraws;
  if (IsAligned && At.Width % Source.BlockSize == 0)
    return {Wanted.Type,
            Source.drawBlocks(First, At.Width / Source.BlockSize, 0)};
  return {Wanted.Type,
          Source.drawRun(First, At.Width,
                         IsAligned && Source.BlockSize % At.Width == 0)};
}

} // namespace streamexecutor::detail
