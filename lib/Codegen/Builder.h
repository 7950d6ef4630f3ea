/// \file
/// Builds kernel IR from ordinary C++ expressions.

#pragma once

#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include "Codegen/IR.h"
#include "Executor/KernelCompiler.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"

namespace streamexecutor::detail::ir {

class Builder;

/// A value in the function being built, or none.
class Value {
public:
  Value() = default;
  Value(Builder &Owner, ValueId Id) : Owner(&Owner), Id(Id) {}

  bool exists() const { return Owner != nullptr; }
  Builder &getBuilder() const { return *Owner; }
  ValueId getId() const { return Id; }
  Type getType() const;
  Scalar getScalar() const { return getType().Element; }
  int getLanes() const { return getType().Lanes; }

private:
  Builder *Owner = nullptr;
  ValueId Id = 0;
};

/// A Value, or a C++ number that takes the type of the values beside it.
class Operand {
public:
  Operand(Value V) : Known(V) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T Number) : Real(static_cast<double>(Number)) {
    if constexpr (std::is_integral_v<T>)
      Bits = static_cast<std::uint64_t>(Number);
    else
      IsReal = true;
  }

  const Value &getValue() const { return Known; }
  Value resolve(Builder &B, Scalar Element) const;

private:
  Value Known;
  double Real = 0;
  std::uint64_t Bits = 0;
  bool IsReal = false;
};

struct Variable {
  Value Declaration;
};

using MemoryId = std::uint32_t;

/// Appends instructions. Equal pure instructions are made once, and `finish`
/// drops those that nothing uses. Where one operand has a single lane and
/// another has several, the single lane is repeated.
class Builder {
public:
  Builder(const CodeTarget &Target, int GroupSize);
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;

  const CodeTarget &getTarget() const { return Target; }
  int getGroupSize() const { return Result.GroupSize; }
  const Instruction &getInstruction(Value V) const {
    return Result.Body[V.getId()];
  }

  Value constant(Scalar Element, const Operand &Number) {
    return Number.resolve(*this, Element);
  }
  Value constantFromBits(Type Of, std::uint64_t Bits);
  Value word(std::uint32_t Number);
  Value groupId();
  Value localId();

  /// At least one operand that is not Select's condition is a Value.
  Value compute(Primitive Operation, std::initializer_list<Operand> Operands);
  Value convert(Value V, Scalar To);
  Value bitcast(Value V, Scalar To);
  Value splat(Value V, int Lanes);
  Value pack(std::span<const Value> Lanes);
  /// A one-lane value stands for itself in every lane.
  Value extract(Value V, int First, int Count = 1, int Step = 1);
  Value any(Value Condition);

  MemoryId addMemory(const Memory &Description);
  const Memory &getMemory(MemoryId Id) const { return Result.Memories[Id]; }
  Value load(MemoryId From, Value Index, int Lanes = 1);
  void store(MemoryId To, Value Index, Value V);
  Value atomicAdd(MemoryId To, Value Index, Value V);

  Variable declare(Value Initial);
  Value get(Variable V);
  void set(Variable V, Value Next);

  /// `Begin` gives the counter its type.
  void loop(Value Begin, const Operand &End, const Operand &Step,
            absl::FunctionRef<void(Value)> Body);
  /// A condition that does not exist always holds.
  void when(Value Condition, absl::FunctionRef<void()> Body);
  void breakIf(Value Condition);
  void barrier();
  Value shuffle(Value V, int LaneMask);

  Function finish(std::string Name);

private:
  struct InstructionHash {
    std::size_t operator()(const Instruction &I) const;
  };

  Value append(Instruction I);
  Value appendPure(Instruction I);
  Value simplify(Primitive Operation, std::span<const Value> Operands);
  void runBlock(absl::FunctionRef<void()> Body);

  const CodeTarget &Target;
  Function Result;
  absl::flat_hash_map<Instruction, ValueId, InstructionHash> Visible;
};

inline Value compute(Primitive Operation, std::initializer_list<Operand> Of) {
  const Operand *First = Of.begin();
  while (!First->getValue().exists())
    ++First;
  return First->getValue().getBuilder().compute(Operation, Of);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SE_IR_UNARY(Name, Operation)                                           \
  inline Value Name(Value A) { return compute(Primitive::Operation, {A}); }
#define SE_IR_BINARY(Name, Operation)                                          \
  inline Value Name(const Operand &A, const Operand &B) {                      \
    return compute(Primitive::Operation, {A, B});                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
SE_IR_BINARY(operator+, Add)
SE_IR_BINARY(operator-, Sub)
SE_IR_BINARY(operator*, Mul)
SE_IR_BINARY(operator/, Div)
SE_IR_BINARY(operator%, Rem)
SE_IR_BINARY(operator&, And)
SE_IR_BINARY(operator|, Or)
SE_IR_BINARY(operator^, Xor)
SE_IR_BINARY(operator<<, Shl)
SE_IR_BINARY(operator>>, Shr)
SE_IR_BINARY(operator==, Eq)
SE_IR_BINARY(operator!=, Ne)
SE_IR_BINARY(operator<, Lt)
SE_IR_BINARY(operator<=, Le)
SE_IR_BINARY(min, Min)
SE_IR_BINARY(max, Max)
SE_IR_BINARY(copysign, CopySign)
SE_IR_UNARY(operator-, Neg)
SE_IR_UNARY(operator~, Not)
SE_IR_UNARY(abs, Abs)
SE_IR_UNARY(sqrt, Sqrt)
#undef SE_IR_UNARY
#undef SE_IR_BINARY

inline Value operator>(const Operand &A, const Operand &B) { return B < A; }
inline Value operator>=(const Operand &A, const Operand &B) { return B <= A; }
inline Value select(Value If, const Operand &Then, const Operand &Else) {
  return compute(Primitive::Select, {If, Then, Else});
}
inline Value convert(Value V, Scalar To) {
  return V.getBuilder().convert(V, To);
}
inline Value bitcast(Value V, Scalar To) {
  return V.getBuilder().bitcast(V, To);
}
/// Conjunction of conditions, either of which may not exist.
inline Value both(Value A, Value B) {
  if (!A.exists() || !B.exists())
    return A.exists() ? A : B;
  return A & B;
}

} // namespace streamexecutor::detail::ir
