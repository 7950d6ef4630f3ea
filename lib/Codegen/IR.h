/// \file
/// The kernel IR: what each thread of a one-dimensional grid of groups does.
///
/// A function is a list of instructions. A value is the index of the
/// instruction that defines it, and is visible until its block's End.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace streamexecutor::detail::ir {

enum class Scalar : std::uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F32,
  F64
};

constexpr bool isSigned(Scalar S) {
  return S >= Scalar::I8 && S <= Scalar::I64;
}
constexpr bool isUnsigned(Scalar S) {
  return S >= Scalar::U8 && S <= Scalar::U64;
}
constexpr bool isInteger(Scalar S) { return isSigned(S) || isUnsigned(S); }
constexpr bool isFloat(Scalar S) { return S >= Scalar::F32; }
constexpr int getBitCount(Scalar S) {
  constexpr int Bits[] = {1, 8, 16, 32, 64, 8, 16, 32, 64, 32, 64};
  return Bits[static_cast<std::size_t>(S)];
}
/// The unsigned type of the same width. Not for Bool.
constexpr Scalar toUnsigned(Scalar S) {
  switch (getBitCount(S)) {
  case 8:
    return Scalar::U8;
  case 16:
    return Scalar::U16;
  case 32:
    return Scalar::U32;
  default:
    return Scalar::U64;
  }
}

/// From 1 to 64 lanes of a scalar type, within one thread.
struct Type {
  Scalar Element = Scalar::Bool;
  int Lanes = 1;

  bool operator==(const Type &) const = default;
};

/// Lane-wise operations. Operands and result have one type unless noted. A
/// lane's result never depends on the number of lanes, and nothing is
/// contracted, reassociated or flushed to zero.
enum class Primitive : std::uint8_t {
  // Numbers. Unsigned types wrap. Signed overflow, and integer division by
  // zero, are undefined. Div truncates; Rem is C's % or fmod.
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Neg,
  // Integers and Bool.
  And,
  Or,
  Xor,
  Not,
  // Integers. A count outside [0, bits) is undefined. Shr keeps a sign.
  Shl,
  Shr,
  Min,
  Max,
  // These give Bool. Only Ne holds for a NaN. Lt and Le take no Bool.
  Eq,
  Ne,
  Lt,
  Le,
  /// A Bool, then the results for true and for false.
  Select,
  // Floating point, as in C. These are exact or correctly rounded.
  Abs,
  CopySign,
  Floor,
  Ceil,
  Trunc,
  Rint,
  Sqrt,
  Fma,
  // These come from the target's maths library.
  Exp,
  Exp2,
  Expm1,
  Log,
  Log2,
  Log10,
  Log1p,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Rsqrt,
  Cbrt,
  Erf,
  Erfc,
  Gamma,
  LogGamma,
  Pow,
  Atan2,
  Hypot,
  // Between F32 and the U16 bits of a half, rounding to nearest even.
  HalfToFloat,
  FloatToHalf,
  /// The nearest F32 whose low 16 bits are 0; of two, the even one.
  RoundToBFloat,
};

enum class Opcode : std::uint8_t {
  /// `Immediate` holds the bits of each lane.
  Constant,
  /// The U64 argument word number `Immediate`.
  Word,
  /// This group's number in the grid, and this thread's in the group. I32.
  GroupId,
  LocalId,
  /// `Operation` of the operands.
  Compute,
  /// By value, rounding to nearest even. Integers wrap; Bool gives 0 or 1, and
  /// is never the result. A float truncates to an integer, and is undefined
  /// out of its range, though it never traps.
  Convert,
  /// The same bits, between types of one width and lane count. Not for Bool.
  Bitcast,
  /// A vector of its one-lane operands, or of a single one repeated.
  Pack,
  /// Lanes `Immediate`, `Immediate + Step`, ... of the operand.
  Extract,
  /// Whether any lane of the Bool operand holds. One lane.
  Any,
  /// Consecutive elements of memory number `Immediate`, from the I32 or I64
  /// index in operand 0. Where groups have several threads, an access of
  /// several lanes is to global memory, has 2, 4, 8 or 16 bytes, and is aligned
  /// to its size.
  Load,
  /// The same, for the value in operand 1.
  Store,
  /// Adds operand 1, a U32 or U64, to the element at operand 0, in one step
  /// among all threads that can reach it, and gives the old value. One lane.
  AtomicAdd,
  /// A variable with the operand as its first value.
  Declare,
  /// The value of the variable in operand 0.
  Get,
  /// Gives the variable in operand 0 the value of operand 1.
  Set,
  /// Opens a block that runs for operand 0, and on in steps of operand 2 while
  /// below operand 1. Its value is that counter, an I32 or I64. Compilers are
  /// asked not to unroll it.
  Loop,
  /// Opens a block that runs if its one-lane Bool operand holds.
  If,
  End,
  /// Leaves the innermost loop if its one-lane Bool operand holds.
  BreakIf,
  /// All threads of the group meet, and see each other's shared memory.
  Barrier,
  /// The operand, of any type, as it is in thread `LocalId ^ Immediate`. All
  /// threads of the subgroup take part.
  Shuffle,
};

constexpr bool hasResult(Opcode Code) {
  return Code != Opcode::Store && Code != Opcode::Set && Code != Opcode::If &&
         Code != Opcode::End && Code != Opcode::BreakIf &&
         Code != Opcode::Barrier;
}

using ValueId = std::uint32_t;

struct Instruction {
  Opcode Code = Opcode::End;
  Primitive Operation = Primitive::Add;
  /// Meaningless unless `hasResult(Code)`.
  Type Result = {};
  absl::InlinedVector<ValueId, 3> Operands = {};
  std::uint64_t Immediate = 0;
  int Step = 1;

  bool operator==(const Instruction &) const = default;
};

/// An array that Load and Store name. Its elements are never Bool.
struct Memory {
  Scalar Element = Scalar::U8;
  /// The length of an array that the group shares; 0 for a kernel parameter.
  std::size_t SharedCount = 0;
  /// For a parameter: the word that holds the distance, in bytes, from the
  /// pointer passed to element 0. Indices may be negative.
  std::uint32_t OffsetWord = 0;
  bool IsReadOnly = false;
  /// Whether an element that one parameter writes may be reached by another.
  bool MayAlias = false;

  bool isShared() const { return SharedCount != 0; }
};

/// The kernel's parameters are a pointer for each memory that is not shared, in
/// order, then one struct of `WordCount` 64-bit words, at least one.
struct Function {
  std::string Name;
  int GroupSize = 1;
  /// How many groups a multiprocessor must have registers for. With 0, the
  /// compiler spends as few as it can.
  int FewestResidentGroups = 0;
  std::uint32_t WordCount = 1;
  std::vector<Memory> Memories;
  std::vector<Instruction> Body;
};

} // namespace streamexecutor::detail::ir
