#include "Codegen/Builder.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace streamexecutor::detail::ir {
namespace {

Scalar getResultScalar(Primitive Operation, Scalar Operands) {
  switch (Operation) {
  case Primitive::Eq:
  case Primitive::Ne:
  case Primitive::Lt:
  case Primitive::Le:
    return Scalar::Bool;
  case Primitive::HalfToFloat:
    return Scalar::F32;
  case Primitive::FloatToHalf:
    return Scalar::U16;
  default:
    return Operands;
  }
}

bool hasEffect(Opcode Code) {
  return !hasResult(Code) || Code == Opcode::Loop || Code == Opcode::AtomicAdd;
}

void dropUnused(std::vector<Instruction> &Body) {
  std::vector<bool> IsUsed(Body.size());
  for (std::size_t I = Body.size(); I-- > 0;) {
    IsUsed[I] = IsUsed[I] || hasEffect(Body[I].Code);
    if (IsUsed[I])
      for (ValueId Input : Body[I].Operands)
        IsUsed[Input] = true;
  }
  std::vector<ValueId> NewIds(Body.size());
  std::vector<Instruction> Kept;
  for (std::size_t I = 0; I < Body.size(); ++I) {
    if (!IsUsed[I])
      continue;
    NewIds[I] = static_cast<ValueId>(Kept.size());
    Kept.push_back(std::move(Body[I]));
    for (ValueId &Input : Kept.back().Operands)
      Input = NewIds[Input];
  }
  Body = std::move(Kept);
}

} // namespace

Type Value::getType() const { return Owner->getInstruction(*this).Result; }

Value Operand::resolve(Builder &B, Scalar Element) const {
  if (Known.exists())
    return Known;
  if (Element == Scalar::F32)
    return B.constantFromBits(
        {Element}, std::bit_cast<std::uint32_t>(static_cast<float>(Real)));
  if (Element == Scalar::F64)
    return B.constantFromBits({Element}, std::bit_cast<std::uint64_t>(Real));
  return B.constantFromBits(
      {Element},
      IsReal ? static_cast<std::uint64_t>(static_cast<std::int64_t>(Real))
             : Bits);
}

std::size_t Builder::InstructionHash::operator()(const Instruction &I) const {
  return absl::HashOf(I.Code, I.Operation, I.Result.Element, I.Result.Lanes,
                      I.Operands, I.Immediate);
}

Builder::Builder(const CodeTarget &Target, int GroupSize) : Target(Target) {
  Result.GroupSize = GroupSize;
}

Value Builder::append(Instruction I) {
  Result.Body.push_back(std::move(I));
  return {*this, static_cast<ValueId>(Result.Body.size() - 1)};
}

Value Builder::appendPure(Instruction I) {
  auto [Entry, IsNew] =
      Visible.try_emplace(I, static_cast<ValueId>(Result.Body.size()));
  return IsNew ? append(std::move(I)) : Value(*this, Entry->second);
}

Value Builder::constantFromBits(Type Of, std::uint64_t Bits) {
  Bits &= ~std::uint64_t{0} >> (64 - getBitCount(Of.Element));
  return appendPure(
      {.Code = Opcode::Constant, .Result = Of, .Immediate = Bits});
}

Value Builder::word(std::uint32_t Number) {
  Result.WordCount = std::max(Result.WordCount, Number + 1);
  return appendPure(
      {.Code = Opcode::Word, .Result = {Scalar::U64}, .Immediate = Number});
}

Value Builder::groupId() {
  return appendPure({.Code = Opcode::GroupId, .Result = {Scalar::I32}});
}

Value Builder::localId() {
  if (getGroupSize() == 1)
    return constant(Scalar::I32, 0);
  return appendPure({.Code = Opcode::LocalId, .Result = {Scalar::I32}});
}

/// Removes the integer identities that index arithmetic is full of.
Value Builder::simplify(Primitive Operation, std::span<const Value> Operands) {
  if (Operands.size() != 2 || !isInteger(Operands[0].getScalar()))
    return {};
  auto Is = [&](Value V, std::uint64_t Number) {
    const Instruction &I = getInstruction(V);
    return I.Code == Opcode::Constant && I.Immediate == Number;
  };
  Value A = Operands[0];
  Value B = Operands[1];
  switch (Operation) {
  case Primitive::Add:
    if (Is(A, 0))
      return B;
    [[fallthrough]];
  case Primitive::Sub:
    return Is(B, 0) ? A : Value();
  case Primitive::Shl:
  case Primitive::Shr:
    return Is(B, 0) || Is(A, 0) ? A : Value();
  case Primitive::Mul:
    if (Is(A, 1) || Is(B, 0))
      return B;
    return Is(B, 1) || Is(A, 0) ? A : Value();
  case Primitive::And:
    return Is(B, 0) ? B : Value();
  default:
    return {};
  }
}

Value Builder::compute(Primitive Operation,
                       std::initializer_list<Operand> Operands) {
  Type Common;
  for (const Operand &Input : Operands) {
    if (!Input.getValue().exists())
      continue;
    Type Own = Input.getValue().getType();
    Common.Lanes = std::max(Common.Lanes, Own.Lanes);
    if (Operation != Primitive::Select || &Input != Operands.begin())
      Common.Element = Own.Element;
  }
  absl::InlinedVector<Value, 3> Inputs;
  Instruction I{Opcode::Compute,
                Operation,
                {getResultScalar(Operation, Common.Element), Common.Lanes}};
  for (const Operand &Input : Operands) {
    Inputs.push_back(splat(Input.resolve(*this, Common.Element), Common.Lanes));
    I.Operands.push_back(Inputs.back().getId());
  }
  Value Simpler = simplify(Operation, {Inputs.data(), Inputs.size()});
  return Simpler.exists() ? Simpler : appendPure(std::move(I));
}

Value Builder::convert(Value V, Scalar To) {
  if (V.getScalar() == To)
    return V;
  if (To == Scalar::Bool)
    return V != 0;
  const Instruction &Source = getInstruction(V);
  if (Source.Code == Opcode::Constant && Source.Immediate == 0)
    return constantFromBits({To, V.getLanes()}, 0);
  return appendPure({.Code = Opcode::Convert,
                     .Result = {To, V.getLanes()},
                     .Operands = {V.getId()}});
}

Value Builder::bitcast(Value V, Scalar To) {
  if (V.getScalar() == To)
    return V;
  return appendPure({.Code = Opcode::Bitcast,
                     .Result = {To, V.getLanes()},
                     .Operands = {V.getId()}});
}

Value Builder::splat(Value V, int Lanes) {
  if (V.getLanes() != 1 || Lanes == 1)
    return V;
  Type Wide{V.getScalar(), Lanes};
  if (const Instruction &I = getInstruction(V); I.Code == Opcode::Constant)
    return constantFromBits(Wide, I.Immediate);
  return appendPure(
      {.Code = Opcode::Pack, .Result = Wide, .Operands = {V.getId()}});
}

Value Builder::pack(std::span<const Value> Lanes) {
  if (Lanes.size() == 1)
    return Lanes[0];
  Instruction I{
      .Code = Opcode::Pack,
      .Result = {Lanes[0].getScalar(), static_cast<int>(Lanes.size())}};
  for (Value Lane : Lanes)
    I.Operands.push_back(Lane.getId());
  return appendPure(std::move(I));
}

Value Builder::extract(Value V, int First, int Count, int Step) {
  if (V.getLanes() == 1 || (Count == V.getLanes() && Step == 1))
    return V;
  const Instruction &Source = getInstruction(V);
  if (Source.Code == Opcode::Pack && Source.Operands.size() == 1)
    return splat({*this, Source.Operands[0]}, Count);
  if (Source.Code == Opcode::Pack && Count == 1)
    return {*this, Source.Operands[static_cast<std::size_t>(First)]};
  return appendPure({.Code = Opcode::Extract,
                     .Result = {V.getScalar(), Count},
                     .Operands = {V.getId()},
                     .Immediate = static_cast<std::uint64_t>(First),
                     .Step = Step});
}

Value Builder::any(Value Condition) {
  if (Condition.getLanes() == 1)
    return Condition;
  return appendPure({.Code = Opcode::Any,
                     .Result = {Scalar::Bool},
                     .Operands = {Condition.getId()}});
}

MemoryId Builder::addMemory(const Memory &Description) {
  if (!Description.isShared())
    Result.WordCount = std::max(Result.WordCount, Description.OffsetWord + 1);
  Result.Memories.push_back(Description);
  return static_cast<MemoryId>(Result.Memories.size() - 1);
}

Value Builder::load(MemoryId From, Value Index, int Lanes) {
  const Memory &Source = getMemory(From);
  Instruction I{.Code = Opcode::Load,
                .Result = {Source.Element, Lanes},
                .Operands = {Index.getId()},
                .Immediate = From};
  return Source.IsReadOnly && !Source.MayAlias ? appendPure(std::move(I))
                                               : append(std::move(I));
}

void Builder::store(MemoryId To, Value Index, Value V) {
  append({.Code = Opcode::Store,
          .Operands = {Index.getId(), V.getId()},
          .Immediate = To});
}

Value Builder::atomicAdd(MemoryId To, Value Index, Value V) {
  if (getGroupSize() == 1 && getMemory(To).isShared()) {
    Value Old = load(To, Index);
    store(To, Index, Old + V);
    return Old;
  }
  return append({.Code = Opcode::AtomicAdd,
                 .Result = V.getType(),
                 .Operands = {Index.getId(), V.getId()},
                 .Immediate = To});
}

Variable Builder::declare(Value Initial) {
  return {append({.Code = Opcode::Declare,
                  .Result = Initial.getType(),
                  .Operands = {Initial.getId()}})};
}

Value Builder::get(Variable V) {
  return append({.Code = Opcode::Get,
                 .Result = V.Declaration.getType(),
                 .Operands = {V.Declaration.getId()}});
}

void Builder::set(Variable V, Value Next) {
  Next = splat(Next, V.Declaration.getLanes());
  append(
      {.Code = Opcode::Set, .Operands = {V.Declaration.getId(), Next.getId()}});
}

void Builder::runBlock(absl::FunctionRef<void()> Body) {
  std::size_t Start = Result.Body.size();
  Body();
  for (std::size_t I = Start; I < Result.Body.size(); ++I)
    Visible.erase(Result.Body[I]);
  append({.Code = Opcode::End});
}

void Builder::loop(Value Begin, const Operand &End, const Operand &Step,
                   absl::FunctionRef<void(Value)> Body) {
  Scalar Counter = Begin.getScalar();
  Value Last = End.resolve(*this, Counter);
  Value Stride = Step.resolve(*this, Counter);
  Value Index =
      append({.Code = Opcode::Loop,
              .Result = {Counter},
              .Operands = {Begin.getId(), Last.getId(), Stride.getId()}});
  runBlock([&] { Body(Index); });
}

void Builder::when(Value Condition, absl::FunctionRef<void()> Body) {
  if (!Condition.exists())
    return Body();
  append({.Code = Opcode::If, .Operands = {Condition.getId()}});
  runBlock(Body);
}

void Builder::breakIf(Value Condition) {
  append({.Code = Opcode::BreakIf, .Operands = {Condition.getId()}});
}

void Builder::barrier() {
  if (getGroupSize() > 1)
    append({.Code = Opcode::Barrier});
}

Value Builder::shuffle(Value V, int LaneMask) {
  return append({.Code = Opcode::Shuffle,
                 .Result = V.getType(),
                 .Operands = {V.getId()},
                 .Immediate = static_cast<std::uint64_t>(LaneMask)});
}

Function Builder::finish(std::string Name) {
  Result.Name = std::move(Name);
  dropUnused(Result.Body);
  return std::move(Result);
}

} // namespace streamexecutor::detail::ir
