/// \file
/// The part of RegionEmitter that reaches memory at computed positions.

#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

using ir::Scalar;
using ir::Value;

static Element getLane(Element Whole, int Lane) {
  for (Value *Part : {&Whole.Real, &Whole.Imaginary, &Whole.Bits})
    if (Part->exists())
      *Part = Part->getBuilder().extract(*Part, Lane);
  return Whole;
}

/// The order of a sort: NaN comes last, and complex numbers go by NumPy's rule.
static Value comesBefore(const Element &A, const Element &B) {
  if (!isInexact(A.Type))
    return emitScalarOp(ScalarOp::Less, DType::Bool, std::array{A, B}).Real;
  auto Before = [](Value X, Value Y) {
    return (X < Y) | ((X == X) & (Y != Y));
  };
  if (!isComplex(A.Type))
    return Before(A.Real, B.Real);
  auto CountNaN = [](const Element &Z) {
    return (convert(Z.Real != Z.Real, Scalar::I32) * 2) +
           convert(Z.Imaginary != Z.Imaginary, Scalar::I32);
  };
  Value ByParts = Before(A.Real, B.Real) |
                  (~Before(B.Real, A.Real) & Before(A.Imaginary, B.Imaginary));
  return (CountNaN(A) < CountNaN(B)) | ((CountNaN(A) == CountNaN(B)) & ByParts);
}

StoredElement RegionEmitter::loadEach(std::size_t PortIndex, Value Indices) {
  int Parts = isComplex(Structure.Ports[PortIndex].Type) ? 2 : 1;
  std::array<Value, 2> Result;
  std::vector<Value> Lanes(Indices.getLanes());
  for (int Part = 0; Part < Parts; ++Part) {
    for (int Lane = 0; Lane < Indices.getLanes(); ++Lane)
      Lanes[Lane] = B.load(PortMemories[PortIndex],
                           (B.extract(Indices, Lane) * Parts) + Part);
    Result[Part] = B.pack(Lanes);
  }
  return {Result[0], Result[1]};
}

Element RegionEmitter::gather(Point &At, const RegionValue &Wanted) {
  const Port &P = Structure.Ports[Wanted.Slot];
  Value Offset = convert(evaluate(At, Wanted.Operands[0]).Real, IndexType);
  if (At.IsLive.exists())
    Offset = select(At.IsLive, Offset, 0);
  if (Offset.getLanes() == 1)
    return decode(P.Type,
                  load(At, Wanted.Slot, getElementIndex(At, P) + Offset));
  Value Indices = getPositions(At, P) + Offset;
  if (B.getGroupSize() > 1 || isComplex(P.Type))
    return decode(P.Type, loadEach(Wanted.Slot, Indices));

  // Most vectors of a rolled or padded array are consecutive.
  Value First = B.extract(Indices, 0);
  Value IsScattered =
      B.any(Indices != First + numberLanes(B, IndexType, At.Width));
  ir::Variable Loaded =
      B.declare(B.splat(B.constant(getStorageScalar(P.Type), 0), At.Width));
  B.when(IsScattered,
         [&] { B.set(Loaded, loadEach(Wanted.Slot, Indices).Real); });
  B.when(~IsScattered, [&] {
    B.set(Loaded, B.load(PortMemories[Wanted.Slot], First, At.Width));
  });
  return decode(P.Type, {B.get(Loaded)});
}

Element RegionEmitter::search(Point &At, const RegionValue &Wanted) {
  Element Needle = evaluate(At, Wanted.Operands[0]);
  auto IsPast = [&](Value Position) {
    Element Found = decode(Needle.Type, loadEach(Wanted.Slot, Position));
    return Wanted.Op ? ~comesBefore(Needle, Found) : comesBefore(Found, Needle);
  };
  // The answer is from First to First + Count, so all lanes take equal steps.
  ir::Variable First =
      B.declare(B.splat(index(0), IsPast(index(0)).getLanes()));
  ir::Variable Count =
      B.declare(convert(evaluate(At, Wanted.Operands[1]).Real, IndexType));
  B.loop(index(0), 64, 1, [&](Value /*Step*/) {
    Value Half = B.get(Count) >> 1;
    B.breakIf(Half == 0);
    Value Low = B.get(First);
    B.set(First, select(IsPast(Low + (Half - 1)), Low + Half, Low));
    B.set(Count, B.get(Count) - Half);
  });
  Value Last = B.get(First);
  return {DType::Int64,
          convert(Last + convert(IsPast(Last), IndexType), Scalar::I64)};
}

Element RegionEmitter::check(Point &At, const RegionValue &Wanted) {
  Element IsBad = evaluate(At, Wanted.Operands[0]);
  Value Details = evaluate(At, Wanted.Operands[1]).Real;
  B.when(both(At.IsLive, B.any(IsBad.Real)), [&] {
    Value Detail = B.extract(Details, IsBad.Real.getLanes() - 1);
    for (int Lane = IsBad.Real.getLanes() - 2; Lane >= 0; --Lane)
      Detail =
          select(B.extract(IsBad.Real, Lane), B.extract(Details, Lane), Detail);
    ir::MemoryId Reports = PortMemories[Wanted.Slot];
    Value Place = convert(getConstantWord(Wanted.Operands[2], 1), IndexType);
    B.store(Reports, Place, getConstantWord(Wanted.Operands[2], 0));
    B.store(Reports, Place + 1, bitcast(Detail, Scalar::U64));
  });
  return IsBad;
}

/// Adds a U64 as two U32. Each addition passes on its own carry, so the total
/// is right once all are done.
static void addInHalves(ir::MemoryId Words, Value LowPlace, Value Amount,
                        absl::FunctionRef<void(Value)> AddHigh) {
  ir::Builder &B = Amount.getBuilder();
  Value Low = convert(Amount, Scalar::U32);
  Value Old = B.atomicAdd(Words, LowPlace, Low);
  Value High = convert(Amount >> 32, Scalar::U32) +
               convert(Old + Low < Old, Scalar::U32);
  B.when(High != 0, [&] { AddHigh(High); });
}

void RegionEmitter::addAtomically(std::size_t PortIndex, Value Index,
                                  Value Amount) {
  ir::MemoryId Words = PortMemories[PortIndex];
  if (Amount.getScalar() == Scalar::U32 || B.getTarget().HasWideAtomics)
    B.atomicAdd(Words, Index, Amount);
  else
    addInHalves(Words, Index * 2, Amount,
                [&](Value High) { B.atomicAdd(Words, (Index * 2) + 1, High); });
}

void RegionEmitter::addPrivately(std::size_t PortIndex, Value Index,
                                 Value Amount) {
  if (Amount.getScalar() == Scalar::U32) {
    B.atomicAdd(*PrivateBins, Index, Amount);
    return;
  }
  addInHalves(*PrivateBins, Index, Amount, [&](Value High) {
    if (getPlan().CrossSide)
      B.atomicAdd(*PrivateBins, Index + getPlan().TileSide, High);
    else
      addAtomically(PortIndex, Index, convert(High, Scalar::U64) << 32);
  });
}

void RegionEmitter::scatterOne(std::size_t PortIndex, Value Index,
                               Element Result) {
  const Port &P = Structure.Ports[PortIndex];
  if (P.Role == Port::Kind::ScatterAtomic) {
    Value Amount = bitcast(Result.Real, toUnsigned(Result.Real.getScalar()));
    return PrivateBins ? addPrivately(PortIndex, Index, Amount)
                       : addAtomically(PortIndex, Index, Amount);
  }
  Point Single = makePoint();
  if (P.Role == Port::Kind::ScatterUpdate) {
    Element Old = decode(P.Type, load(Single, PortIndex, Index));
    Result = cast(emitScalarOp(ScalarOp::Add, Result.Type,
                               std::array{cast(Old, Result.Type), Result}),
                  P.Type);
  }
  store(Single, PortIndex, Index, Result);
}

void RegionEmitter::scatter(Point &At, std::size_t PortIndex) {
  const Port &P = Structure.Ports[PortIndex];
  Element Result = evaluate(At, P.Value);
  Value Offset = convert(evaluate(At, P.Offset).Real, IndexType);
  Value Guard = evaluate(At, P.Guard).Real;
  if (P.Role == Port::Kind::Scatter && Offset.getLanes() == 1 &&
      Guard.getLanes() == 1)
    return B.when(Guard, [&] {
      store(At, PortIndex, getElementIndex(At, P) + Offset, Result);
    });
  Value Indices = getPositions(At, P) + Offset;
  B.when(B.getGroupSize() == 1 ? B.any(Guard) : Value(), [&] {
    for (int Lane = 0; Lane < At.Width; ++Lane)
      B.when(B.extract(Guard, Lane), [&] {
        scatterOne(PortIndex, B.extract(Indices, Lane), getLane(Result, Lane));
      });
  });
}

} // namespace streamexecutor::detail
