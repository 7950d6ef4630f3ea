/// \file
/// The part of RegionEmitter that deals blocks of random elements to lanes.

#include <bit>

#include "Codegen/Draws.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {
namespace {

using ir::Scalar;
using ir::Value;

/// One Draw at one point. Positions are U64, and values are real.
struct BlockSource {
  /// `Ahead` counts blocks from the one that holds `Position`.
  std::vector<Element> getBlock(Value Position,
                                const ir::Operand &Ahead) const {
    int Shift = std::countr_zero(static_cast<unsigned>(BlockSize));
    return emitBlock(Law, Type, FirstCounter + (Position >> Shift) + Ahead, Key,
                     Parameter);
  }

  /// Of `Count` elements that start at a multiple of it, number `Lane`.
  Value pick(const std::vector<Element> &Block, Value Position, int Lane,
             int Count) const {
    Value Place = convert(Position, Scalar::U32) & (BlockSize - 1);
    Value Picked = Block[Lane].Real;
    for (int First = Count; First < BlockSize; First += Count)
      Picked = select(Place == First, Block[First + Lane].Real, Picked);
    return Picked;
  }

  /// A whole block for each lane.
  Value drawEach(Value Positions) const {
    return pick(getBlock(Positions, 0), Positions, 0, 1);
  }

  /// `First` is a multiple of the block size or of the width.
  Value drawRun(Value First, int Width) const {
    ir::Builder &B = First.getBuilder();
    std::vector<Element> Blocks = getBlock(
        First, numberLanes(B, Scalar::U64, std::max(Width / BlockSize, 1)));
    std::vector<Value> Lanes(Width);
    for (int Lane = 0; Lane < Width; ++Lane)
      Lanes[Lane] = Width < BlockSize ? pick(Blocks, First, Lane, Width)
                                      : B.extract(Blocks[Lane % BlockSize].Real,
                                                  Lane / BlockSize);
    return B.pack(Lanes);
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
  StrideClass Class = getVectorClass(At, P);
  bool IsSIMD = B.getGroupSize() == 1;
  if (Class == StrideClass::Zero || Source.BlockSize == 1)
    return {Wanted.Type, Source.drawEach(ToPosition(getPositions(At, P)))};

  ir::Variable Drawn =
      B.declare(B.splat(B.constant(getValueScalar(Wanted.Type), 0), At.Width));
  Value First = getElementIndex(At, P);
  Value IsAskew;
  if (Class == StrideClass::One) {
    IsAskew =
        (ToPosition(First) & (std::min(At.Width, Source.BlockSize) - 1)) != 0;
    B.when(~IsAskew,
           [&] { B.set(Drawn, Source.drawRun(ToPosition(First), At.Width)); });
  }
  B.when(IsAskew, [&] {
    if (IsSIMD)
      return B.set(Drawn, Source.drawEach(ToPosition(getPositions(At, P))));
    // A loop keeps the rare case from multiplying the code.
    B.loop(index(0), At.Width, 1, [&](Value Lane) {
      Value Own = First + (Lane * getStride(P, At.VectorDimension));
      B.set(Drawn, select(numberLanes(B, IndexType, At.Width) == Lane,
                          Source.drawEach(ToPosition(Own)), B.get(Drawn)));
    });
  });
  return {Wanted.Type, B.get(Drawn)};
}

} // namespace streamexecutor::detail
