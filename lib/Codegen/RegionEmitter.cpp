#include "Codegen/RegionEmitter.h"

#include <algorithm>

#include "Codegen/CustomReducer.h"

namespace streamexecutor::detail {

using ir::Scalar;
using ir::Value;
using Kind = RegionValue::Kind;

namespace {

const Element *findKnown(const Point &At, ValueIndex Index) {
  for (const Point *Scope = &At; Scope; Scope = Scope->Parent)
    if (auto Found = Scope->Known.find(Index); Found != Scope->Known.end())
      return &Found->second;
  return nullptr;
}

std::array<ValueIndex, 3> getNeeds(const Port &Output) {
  return {Output.Value, Output.Offset, Output.Guard};
}

} // namespace

RegionEmitter::RegionEmitter(const KernelStructure &Structure,
                             const CodeTarget &Target)
    : Structure(Structure), B(Target, Structure.Plan.GroupSize),
      IndexType(Structure.Plan.HasWideIndex ? Scalar::I64 : Scalar::I32) {
  bool IsInPlace = std::any_of(
      Structure.Ports.begin(), Structure.Ports.end(),
      [](const Port &P) { return P.Role == Port::Kind::OverwrittenInput; });
  for (const Port &P : Structure.Ports) {
    WordSource Offset{WordSource::Kind::PortOffset,
                      static_cast<int>(PortMemories.size())};
    if (!P.isMemory()) {
      PortMemories.push_back(0);
      continue;
    }
    Scalar Stored = getStorageScalar(P.Type);
    if (P.Role == Port::Kind::ScatterAtomic)
      Stored = Target.HasWideAtomics ? toUnsigned(Stored) : Scalar::U32;
    PortMemories.push_back(B.addMemory(
        {.Element = Stored,
         .OffsetWord = findWord(Offset),
         .IsReadOnly = P.isReadOnly(),
         .MayAlias = IsInPlace && (P.isOutput() ||
                                   P.Role == Port::Kind::OverwrittenInput)}));
  }
}

std::uint32_t RegionEmitter::findWord(const WordSource &Source) {
  auto Found = std::find(Words.begin(), Words.end(), Source);
  if (Found == Words.end())
    Found = Words.insert(Found, Source);
  return static_cast<std::uint32_t>(Found - Words.begin());
}

Value RegionEmitter::get(const WordSource &Source) {
  return B.convert(B.word(findWord(Source)), IndexType);
}

RegionEmitter::Division RegionEmitter::divide(Value Number,
                                              WordSource Divisor) {
  Value Plain = get(Divisor);
  Value Quotient;
  if (getPlan().HasWideIndex) {
    Quotient = Number / Plain;
  } else {
    Divisor.AsReciprocal = true;
    Value Word = B.word(findWord(Divisor));
    auto Widen = [](Value V) {
      return convert(convert(V, Scalar::U32), Scalar::U64);
    };
    Quotient =
        convert((Widen(Number) * Widen(Word)) >> (Word >> 32), IndexType);
  }
  return {Quotient, Number - (Quotient * Plain)};
}

void RegionEmitter::unflatten(Value Flat, int Begin, int End, Point &At,
                              int Skipped) {
  if (Begin == Skipped)
    ++Begin;
  for (int Dimension = End - 1; Dimension > Begin; --Dimension) {
    if (Dimension == Skipped)
      continue;
    auto [Rest, Coordinate] = divide(Flat, WordSource::extent(Dimension));
    At.place(Dimension, Coordinate);
    Flat = Rest;
  }
  if (Begin < End)
    At.place(Begin, Flat);
}

void RegionEmitter::forEachItem(absl::FunctionRef<void(Value)> Body) {
  Value Group = B.convert(B.groupId(), IndexType);
  if (B.getGroupSize() > 1) {
    Value First = get(Tiling::FirstItem);
    Value Item = max(Group - First, First - Group);
    return getPlan().StagedPort == NoPort ? Body(Item) : stageRows(Item, Body);
  }
  Value Share = get(Tiling::ItemsPerGroup);
  B.loop(Group * Share, min((Group + 1) * Share, get(Tiling::Items)), 1, Body);
}

void RegionEmitter::sweep(
    Value Begin, Value End, const SweepShape &Shape,
    absl::FunctionRef<void(std::span<const Value>, int)> Body) {
  int Step = Shape.Lanes * Shape.Width;
  bool HasTail = Shape.HasTail && Shape.Width > 1;
  Value VectorEnd = HasTail ? End - ((End - Begin) & (Shape.Width - 1)) : End;
  Value Next = Begin + (Shape.Lane * Shape.Width);
  if (Shape.Unroll > 1) {
    ir::Variable Resume = B.declare(Next);
    B.loop(Next, VectorEnd - ((Shape.Unroll - 1) * Step), Shape.Unroll * Step,
           [&](Value First) {
             std::vector<Value> Starts(Shape.Unroll);
             for (int U = 0; U < Shape.Unroll; ++U)
               Starts[U] = First + (U * Step);
             Body(Starts, Shape.Width);
             B.set(Resume, First + (Shape.Unroll * Step));
           });
    Next = B.get(Resume);
  }
  B.loop(Next, VectorEnd, Step,
         [&](Value Start) { Body({&Start, 1}, Shape.Width); });
  if (HasTail)
    B.loop(VectorEnd + Shape.Lane, End, Shape.Lanes,
           [&](Value Start) { Body({&Start, 1}, 1); });
}

Point RegionEmitter::makePoint() const {
  return {nullptr, std::vector<Value>(Structure.getRank())};
}

Value RegionEmitter::getStride(const Port &P, int Dimension) {
  if (Structure.getStrideClass(P, Dimension) == StrideClass::One)
    return index(1);
  return get({WordSource::Kind::Stride, P.Walk, Dimension});
}

Value RegionEmitter::getElementIndex(const Point &At, const Port &P) {
  Value Sum = index(0);
  for (int Dimension = 0; Dimension < Structure.getRank(); ++Dimension)
    if (Structure.getStrideClass(P, Dimension) != StrideClass::Zero)
      Sum = Sum + (At.Coordinates[Dimension] * getStride(P, Dimension));
  return Sum;
}

StrideClass RegionEmitter::getVectorClass(const Point &At,
                                          const Port &P) const {
  return At.Width > 1 ? Structure.getStrideClass(P, At.VectorDimension)
                      : StrideClass::Zero;
}

Value RegionEmitter::getPositions(const Point &At, const Port &P) {
  Value First = getElementIndex(At, P);
  if (getVectorClass(At, P) == StrideClass::Zero)
    return First;
  return First + (numberLanes(B, IndexType, At.Width) *
                  getStride(P, At.VectorDimension));
}

StoredElement RegionEmitter::load(const Point &At, std::size_t PortIndex,
                                  Value First) {
  const Port &P = Structure.Ports[PortIndex];
  ir::MemoryId Memory = PortMemories[PortIndex];
  int Parts = isComplex(P.Type) ? 2 : 1;
  StrideClass Class = getVectorClass(At, P);
  std::array<Value, 2> Result;
  if (Class == StrideClass::One) {
    Value All = B.load(Memory, First * Parts, At.Width * Parts);
    for (int Part = 0; Part < Parts; ++Part)
      Result[Part] = B.extract(All, Part, At.Width, Parts);
    return {Result[0], Result[1]};
  }
  std::vector<Value> Lanes(Class == StrideClass::Zero ? 1 : At.Width);
  for (int Part = 0; Part < Parts; ++Part) {
    for (std::size_t Lane = 0; Lane < Lanes.size(); ++Lane) {
      Value Own =
          Lane ? First + (getStride(P, At.VectorDimension) * Lane) : First;
      Lanes[Lane] = B.load(Memory, (Own * Parts) + Part);
    }
    Result[Part] = B.pack(Lanes);
  }
  return {Result[0], Result[1]};
}

void RegionEmitter::store(const Point &At, std::size_t PortIndex, Value First,
                          const Element &Result) {
  const Port &P = Structure.Ports[PortIndex];
  ir::MemoryId Memory = PortMemories[PortIndex];
  int Parts = isComplex(P.Type) ? 2 : 1;
  StoredElement Stored = encode(Result);
  if (PortIndex == getPlan().StagedPort)
    return stage(At, First, Stored);
  StrideClass Class = getVectorClass(At, P);
  if (Class == StrideClass::One && Parts == 1)
    return B.store(Memory, First, B.splat(Stored.Real, At.Width));

  std::vector<Value> Interleaved;
  for (int Lane = 0; Lane < (Class == StrideClass::Zero ? 1 : At.Width);
       ++Lane) {
    for (int Part = 0; Part < Parts; ++Part) {
      Value Piece = B.extract(Part ? Stored.Imaginary : Stored.Real, Lane);
      if (Class == StrideClass::One) {
        Interleaved.push_back(Piece);
        continue;
      }
      Value Own =
          Lane ? First + (getStride(P, At.VectorDimension) * Lane) : First;
      B.store(Memory, (Own * Parts) + Part, Piece);
    }
  }
  if (!Interleaved.empty())
    B.store(Memory, First * Parts, B.pack(Interleaved));
}

Value RegionEmitter::getConstantWord(ValueIndex Constant, int Number) {
  return B.word(findWord(
      {WordSource::Kind::Constant, Structure.Values[Constant].Slot, Number}));
}

Element RegionEmitter::readConstant(const RegionValue &Constant) {
  Scalar Storage = getStorageScalar(Constant.Type);
  auto ReadPart = [&](int Part) {
    int Bit = Part * getBitCount(Storage);
    Value Word =
        B.word(findWord({WordSource::Kind::Constant, Constant.Slot, Bit / 64}));
    return bitcast(convert(Word >> (Bit % 64), toUnsigned(Storage)), Storage);
  };
  return decode(
      Constant.Type,
      {ReadPart(0), isComplex(Constant.Type) ? ReadPart(1) : Value()});
}

Element RegionEmitter::compute(Point &At, ValueIndex Index) {
  const RegionValue &Wanted = Structure.Values[Index];
  switch (Wanted.What) {
  case Kind::Constant:
    return readConstant(Wanted);
  case Kind::SerialReduce:
    return reduceSerially(At, Index);
  case Kind::Gather:
    return gather(At, Wanted);
  case Kind::Search:
    return search(At, Wanted);
  case Kind::Check:
    return check(At, Wanted);
  case Kind::Draw:
    return draw(At, Wanted);
  default:
    break;
  }
  if (Wanted.What == Kind::Read) {
    const Port &P = Structure.Ports[Wanted.Slot];
    if (P.isInput())
      return decode(P.Type, load(At, Wanted.Slot));
    Value Start = B.word(findWord({WordSource::Kind::PortOffset, Wanted.Slot}));
    return {DType::Int64, convert(getPositions(At, P), Scalar::I64) +
                              convert(Start, Scalar::I64)};
  }
  // Row reductions, scans and parameters are known before anything asks for
  // them.
  std::vector<Element> Operands;
  for (ValueIndex Operand : Wanted.Operands)
    if (Operand != NoValue)
      Operands.push_back(evaluate(At, Operand));
  return emitScalarOp(Wanted.getScalarOp(), Wanted.Type, Operands);
}

Element RegionEmitter::evaluate(Point &At, ValueIndex Index) {
  if (const Element *Known = findKnown(At, Index))
    return *Known;
  Element Result = compute(At, Index);
  At.Known[Index] = Result;
  return Result;
}

void RegionEmitter::prefetch(Point &At, ValueIndex Target) {
  std::vector<bool> IsNeeded(Target + 1);
  IsNeeded[Target] = true;
  for (int Index = Target; Index >= 0; --Index)
    if (IsNeeded[Index] && Structure.Values[Index].isLocal() &&
        !findKnown(At, Index))
      for (ValueIndex Operand : Structure.Values[Index].Operands)
        if (Operand != NoValue)
          IsNeeded[Operand] = true;
  for (ValueIndex Index = 0; Index <= Target; ++Index)
    if (IsNeeded[Index] && Structure.Values[Index].What == Kind::Read)
      evaluate(At, Index);
}

void RegionEmitter::emitOutputs(std::span<Point> Points,
                                std::span<const std::size_t> Ports,
                                std::span<const Value> Guards) {
  if (Ports.empty())
    return;
  for (Point &At : Points)
    prefetchOutputs(At, Ports);
  for (std::size_t I = 0; I < Points.size(); ++I) {
    Point &At = Points[I];
    for (std::size_t Output : Ports)
      for (ValueIndex Needed : getNeeds(Structure.Ports[Output]))
        if (Needed != NoValue)
          evaluate(At, Needed);
    B.when(Guards.empty() ? Value() : Guards[I], [&] {
      for (std::size_t Output : Ports) {
        const Port &P = Structure.Ports[Output];
        if (P.isScatter())
          scatter(At, Output);
        else
          store(At, Output, getElementIndex(At, P), evaluate(At, P.Value));
      }
    });
  }
}

void RegionEmitter::prefetchOutputs(Point &At,
                                    std::span<const std::size_t> Ports) {
  for (std::size_t Output : Ports)
    for (ValueIndex Needed : getNeeds(Structure.Ports[Output]))
      if (Needed != NoValue)
        prefetch(At, Needed);
}

std::vector<std::size_t> RegionEmitter::findOutputs() const {
  std::vector<std::size_t> Found;
  for (std::size_t I = 0; I < Structure.Ports.size(); ++I)
    if (Structure.Ports[I].isOutput())
      Found.push_back(I);
  return Found;
}

std::vector<std::size_t> RegionEmitter::findOutputs(bool AlongRow) const {
  std::vector<std::size_t> Found = findOutputs();
  std::erase_if(Found, [&](std::size_t I) {
    return AlongRow != (Structure.getStrideClass(Structure.Ports[I],
                                                 Structure.getRowBegin()) !=
                        StrideClass::Zero);
  });
  return Found;
}

std::unique_ptr<Reducer> RegionEmitter::makeReducerFor(ValueIndex Reduction) {
  const RegionValue &Wanted = Structure.Values[Reduction];
  if (Wanted.getReduceOp() == ReduceOp::Custom)
    return makeCustomReducer(*this, Wanted);
  bool IsKeyed = Wanted.getReduceOp() == ReduceOp::KeyedSum;
  return makeReducer(
      Wanted.getReduceOp(), Structure.Values[Wanted.Operands[0]].Type,
      IsKeyed ? getValueScalar(Structure.Values[Wanted.Operands[1]].Type)
              : IndexType);
}

ReduceState RegionEmitter::lift(Point &At, ValueIndex Reduction,
                                const Reducer &Rule) {
  const RegionValue &Wanted = Structure.Values[Reduction];
  Value Position;
  if (needsPosition(Wanted.getReduceOp()))
    Position = getPositions(
        At, Structure.Ports[Structure.Values[Wanted.Operands[1]].Slot]);
  else if (Wanted.getReduceOp() == ReduceOp::KeyedSum)
    Position = evaluate(At, Wanted.Operands[1]).Real;
  return Rule.lift(evaluate(At, Wanted.Operands[0]), Position);
}

Element RegionEmitter::reduceSerially(Point &At, ValueIndex Reduction) {
  int Slot = Structure.Values[Reduction].Slot;
  int Dimension = Structure.getSerialBegin() + Slot;
  std::unique_ptr<Reducer> Rule = makeReducerFor(Reduction);
  auto LiftAt = [&](Value Coordinate, int Width) {
    Point Inner = At.makeChild();
    Inner.place(Dimension, Coordinate, Width);
    return lift(Inner, Reduction, *Rule);
  };

  int Extent = Structure.SerialExtents[Slot];
  if (Extent == 0) {
    Accumulator Total(B, *Rule, At.Width);
    B.loop(index(0), get(WordSource::extent(Dimension)), 1,
           [&](Value Coordinate) { Total.add(LiftAt(Coordinate, 1)); });
    return Rule->finish(Total.get());
  }
  int Width = At.Width == 1 ? getPlan().SerialWidth : 1;
  std::vector<ReduceState> States;
  for (int First = 0; First < Extent; First += Width) {
    ReduceState Vector = LiftAt(index(First), Width);
    for (int Lane = 0; Lane < Width; ++Lane)
      States.push_back(Width > 1 ? extractLanes(Vector, Lane) : Vector);
  }
  return Rule->finish(Rule->combineElements(std::move(States)));
}

Value numberLanes(ir::Builder &B, Scalar Type, int Count) {
  std::vector<Value> Lanes(Count);
  for (int Lane = 0; Lane < Count; ++Lane)
    Lanes[Lane] = B.constant(Type, Lane);
  return B.pack(Lanes);
}

} // namespace streamexecutor::detail
