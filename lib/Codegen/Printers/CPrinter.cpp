/// \file
/// Prints CUDA C++ and OpenCL C. Each lane of a value is a variable of its own;
/// vector types appear only in loads and stores.

#include <bit>
#include <cmath>
#include <set>
#include <vector>

#include "Codegen/Dump.h"
#include "Codegen/Primitives.h"
#include "Codegen/Printers/CDialects.h"
#include "Codegen/Printers/Printers.h"
#include "Support/Errors.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace streamexecutor::detail::ir {
namespace {

/// An expression for each lane. None needs brackets, or changes its value.
using Lanes = std::vector<std::string>;

constexpr std::string_view Components[] = {".x", ".y", ".z", ".w"};

std::string cast(Scalar To, const std::string &Operand) {
  return concat("(", getName(To), ")", Operand);
}

std::string printInteger(Scalar Element, std::uint64_t Bits) {
  if (Element == Scalar::U32)
    return concat(Bits, "u");
  int Unused = 64 - getBitCount(Element);
  std::int64_t Number = static_cast<std::int64_t>(Bits << Unused) >> Unused;
  // The most negative number has no literal of its own type.
  if (isUnsigned(Element) || Bits << Unused == std::uint64_t{1} << 63)
    return concat("(", cast(Element, concat(Bits, "u")), ")");
  if (Element == Scalar::I32 && Number >= 0)
    return concat(Number);
  return concat("(", cast(Element, concat(Number)), ")");
}

/// The vector that moves a value. Both dialects have up to four components, so
/// more lanes than that travel packed in words.
Type getCarrier(Type Moved) {
  int Bits = Moved.Lanes * getBitCount(Moved.Element);
  bool IsPacked = getBitCount(Moved.Element) < 32 && Bits > 32;
  return IsPacked ? Type{Scalar::U32, Bits / 32} : Moved;
}

class CPrinter {
public:
  CPrinter(const Function &Kernel, const CDialect &Words)
      : Kernel(Kernel), Spell(Words), Values(Kernel.Body.size()) {}

  std::string run() {
    declareMemories();
    for (; Current < Kernel.Body.size(); ++Current)
      Values[Current] = print(Kernel.Body[Current]);
    return concat(printPreamble(), printSignature(), " {\n", Body, "}\n");
  }

private:
  template <typename... Pieces> void line(const Pieces &...Parts) {
    Body.append(2 * Depth, ' ');
    absl::StrAppend(&Body, toPiece(Parts)..., "\n");
  }

  std::string printPreamble() const {
    std::string Text =
        concat(Spell.Preamble,
               "typedef signed char i8;\ntypedef short i16;\ntypedef int i32;\n"
               "typedef ",
               Spell.Int64,
               " i64;\ntypedef unsigned char u8;\ntypedef unsigned short u16;\n"
               "typedef unsigned int u32;\ntypedef unsigned ",
               Spell.Int64, " u64;\ntypedef float f32;\n");
    if (usesFloat64(Kernel))
      Text += concat(Spell.Float64Preamble, "typedef double f64;\n");
    Text +=
        concat("typedef struct { u64 w[", Kernel.WordCount, "]; } Words;\n");
    Text += absl::StrJoin(AliasingTypes, "");
    for (auto [Name, Definition] :
         {std::pair("se_half_to_float(", Spell.HalfToFloat),
          std::pair("se_float_to_half(", Spell.FloatToHalf),
          std::pair("se_round_to_bfloat(", Spell.RoundToBFloat),
          std::pair("se_shuffle(", Spell.Shuffle)})
      if (Body.find(Name) != std::string::npos)
        Text += Definition;
    return Text;
  }

  std::string printPointer(const Memory &Array, std::string_view To) const {
    return concat(Spell.Global, Array.IsReadOnly ? "const " : "", To, " *");
  }

  /// The type through which to reach elements of type `Name`.
  std::string getAccessType(const Memory &Array, std::string_view Name) {
    if (!Array.MayAlias || !Spell.HasStrictAliasing)
      return std::string(Name);
    AliasingTypes.insert(concat(
        "typedef ", Name, " __attribute__((may_alias)) any_", Name, ";\n"));
    return concat("any_", Name);
  }

  std::string printSignature() const {
    std::string Text =
        concat("\n",
               absl::Substitute(toPiece(Spell.KernelPrefix), Kernel.GroupSize,
                                Kernel.FewestResidentGroups),
               "\n", Kernel.Name, "(");
    for (std::size_t I = 0; I < Kernel.Memories.size(); ++I)
      if (const Memory &Array = Kernel.Memories[I]; !Array.isShared())
        Text += concat(printPointer(Array, "u8"),
                       Array.MayAlias ? "" : Spell.Restrict, "p", I, ", ");
    return Text + "const Words words)";
  }

  void declareMemories() {
    for (std::size_t I = 0; I < Kernel.Memories.size(); ++I) {
      const Memory &Array = Kernel.Memories[I];
      if (Array.isShared()) {
        line(Spell.Shared, getName(Array.Element), " m", I, "[",
             Array.SharedCount, "];");
        continue;
      }
      std::string Pointer =
          printPointer(Array, getAccessType(Array, getName(Array.Element)));
      line(Pointer, "m", I, " = (", Pointer, ")(p", I, " + (i64)words.w[",
           Array.OffsetWord, "]);");
    }
  }

  /// Declares a variable for each lane of the current instruction.
  Lanes define(absl::FunctionRef<std::string(int)> GetLane) {
    Type Result = Kernel.Body[Current].Result;
    Lanes Names;
    for (int Lane = 0; Lane < Result.Lanes; ++Lane) {
      Names.push_back(Result.Lanes == 1 ? concat("v", Current)
                                        : concat("v", Current, "_", Lane));
      line(getName(Result.Element), " ", Names.back(), " = ", GetLane(Lane),
           ";");
    }
    return Names;
  }

  const std::string &get(const Instruction &I, std::size_t Operand,
                         int Lane = 0) const {
    return Values[I.Operands[Operand]][Lane];
  }
  Type getType(const Instruction &I, std::size_t Operand) const {
    return Kernel.Body[I.Operands[Operand]].Result;
  }

  Lanes print(const Instruction &I) {
    Scalar To = I.Result.Element;
    switch (I.Code) {
    case Opcode::Constant:
      return Lanes(I.Result.Lanes, printConstant(To, I.Immediate));
    case Opcode::Word:
      return {concat("words.w[", I.Immediate, "]")};
    case Opcode::GroupId:
      return define([&](int) { return concat("(i32)", Spell.GroupId); });
    case Opcode::LocalId:
      return define([&](int) { return concat("(i32)", Spell.LocalId); });
    case Opcode::Compute:
      return define([&](int Lane) { return compute(I, Lane); });
    case Opcode::Convert:
      return define([&](int Lane) { return cast(To, get(I, 0, Lane)); });
    case Opcode::Bitcast:
      return define([&](int Lane) {
        return bitcast(getType(I, 0).Element, To, get(I, 0, Lane));
      });
    case Opcode::Pack:
    case Opcode::Extract:
      return rearrange(I);
    case Opcode::Any:
      return define(
          [&](int) { return absl::StrJoin(Values[I.Operands[0]], " | "); });
    case Opcode::AtomicAdd:
      return define([&](int) {
        return concat(Spell.AtomicAdd, "(&", printPlace(I, I.Result), ", ",
                      get(I, 1), ")");
      });
    case Opcode::Load:
      return load(I);
    case Opcode::Declare:
    case Opcode::Get:
      return define([&](int Lane) { return get(I, 0, Lane); });
    case Opcode::Shuffle:
      return define(
          [&](int Lane) { return shuffle(To, get(I, 0, Lane), I.Immediate); });
    case Opcode::Loop:
      return openLoop(I);
    case Opcode::Store:
      store(I);
      break;
    case Opcode::Set:
      for (int Lane = 0; Lane < getType(I, 0).Lanes; ++Lane)
        line(get(I, 0, Lane), " = ", get(I, 1, Lane), ";");
      break;
    case Opcode::If:
      line("if (", get(I, 0), ") {");
      ++Depth;
      break;
    case Opcode::End:
      --Depth;
      line("}");
      break;
    case Opcode::BreakIf:
      line("if (", get(I, 0), ") break;");
      break;
    case Opcode::Barrier:
      line(Spell.Barrier);
      break;
    }
    return {};
  }

  std::string printConstant(Scalar Element, std::uint64_t Bits) const {
    if (Element == Scalar::Bool)
      return Bits ? "true" : "false";
    if (isInteger(Element))
      return printInteger(Element, Bits);
    bool IsSingle = Element == Scalar::F32;
    auto Single = std::bit_cast<float>(static_cast<std::uint32_t>(Bits));
    auto Double = std::bit_cast<double>(Bits);
    if (Bits != 0 &&
        !(IsSingle ? std::isnormal(Single) : std::isnormal(Double)))
      return bitcast(toUnsigned(Element), Element,
                     concat("0x", absl::Hex(Bits), "u"));
    return IsSingle ? absl::StrFormat("(%af)", Single)
                    : absl::StrFormat("(%a)", Double);
  }

  /// Whether it multiplies a widened U32 by a constant of 32 bits. Compilers
  /// take two instructions for that unless it is spelled in halves.
  bool isWideningProduct(const Instruction &I) const {
    if (I.Operation != Primitive::Mul || I.Result.Element != Scalar::U64)
      return false;
    const Instruction &Word = Kernel.Body[I.Operands[0]];
    const Instruction &By = Kernel.Body[I.Operands[1]];
    return Word.Code == Opcode::Convert &&
           getType(Word, 0).Element == Scalar::U32 &&
           By.Code == Opcode::Constant && By.Immediate >> 32 == 0;
  }

  std::string compute(const Instruction &I, int Lane) const {
    const PrimitiveInfo &Info = getInfo(I.Operation);
    Scalar Element = getType(I, I.Operands.size() - 1).Element;
    std::vector<std::string> Inputs;
    for (std::size_t K = 0; K < I.Operands.size(); ++K)
      Inputs.push_back(get(I, K, Lane));
    if (isFloat(Element) && !Info.CFunction.empty())
      return concat(Info.CFunction,
                    Element == Scalar::F32 ? Spell.Float32Suffix : "", "(",
                    absl::StrJoin(Inputs, ", "), ")");
    if (isWideningProduct(I))
      return absl::Substitute(
          "(u64)$0((u32)$1, (u32)$2) << 32 | (u32)$1 * (u32)$2",
          toPiece(Spell.MultiplyHigh), Inputs[0], Inputs[1]);
    if (I.Operation == Primitive::Not && Element == Scalar::Bool)
      return concat("!", Inputs[0]);
    // C would do these in a signed type, where they may overflow.
    if (I.Operation == Primitive::Shl ||
        (I.Operation == Primitive::Mul && Element == Scalar::U16))
      Inputs[0] = cast(getBitCount(Element) == 64 ? Scalar::U64 : Scalar::U32,
                       Inputs[0]);
    Inputs.resize(3);
    return absl::Substitute(toPiece(Info.CExpression), Inputs[0], Inputs[1],
                            Inputs[2]);
  }

  std::string bitcast(Scalar From, Scalar To, const std::string &Input) const {
    if (isFloat(From) == isFloat(To))
      return cast(To, Input);
    bool IsSingle = getBitCount(To) == 32;
    if (isFloat(To))
      return concat(IsSingle ? Spell.Float32FromBits : Spell.Float64FromBits,
                    "(", cast(toUnsigned(To), Input), ")");
    return cast(To, concat(IsSingle ? Spell.Float32ToBits : Spell.Float64ToBits,
                           "(", Input, ")"));
  }

  std::string shuffle(Scalar Element, const std::string &Input,
                      std::uint64_t Mask) const {
    Scalar Whole = getBitCount(Element) == 64 ? Scalar::U64 : Scalar::U32;
    std::string Bits = bitcast(Element, Whole, Input);
    std::string Moved = concat("se_shuffle((u32)", Bits, ", ", Mask, ")");
    if (Whole == Scalar::U64)
      Moved = concat("((u64)se_shuffle((u32)(", Bits, " >> 32), ", Mask,
                     ") << 32 | ", Moved, ")");
    return bitcast(Whole, Element, Moved);
  }

  Lanes rearrange(const Instruction &I) const {
    Lanes Result;
    for (int Lane = 0; Lane < I.Result.Lanes; ++Lane)
      Result.push_back(
          I.Code == Opcode::Pack
              ? get(I, I.Operands.size() == 1 ? 0 : Lane)
              : get(I, 0, static_cast<int>(I.Immediate) + Lane * I.Step));
    return Result;
  }

  Lanes openLoop(const Instruction &I) {
    std::string Counter = concat("v", Current);
    line("#pragma unroll 1");
    line("for (", getName(I.Result.Element), " ", Counter, " = ", get(I, 0),
         "; ", Counter, " < ", get(I, 1), "; ", Counter, " += ", get(I, 2),
         ") {");
    ++Depth;
    return {Counter};
  }

  std::string printVectorType(Type Of) const {
    int Bits = getBitCount(Of.Element);
    if (isFloat(Of.Element))
      return concat(Bits == 32 ? "float" : "double", Of.Lanes);
    const std::string_view Stems[] = {"char", "short", "int",
                                      Spell.Int64Vector};
    return concat(isUnsigned(Of.Element) ? "u" : "",
                  Stems[std::countr_zero(static_cast<unsigned>(Bits / 8))],
                  Of.Lanes);
  }

  /// What a load or a store reaches, as a value of type `As`.
  std::string printPlace(const Instruction &I, Type As) {
    if (As.Lanes == 1)
      return concat("m", I.Immediate, "[", get(I, 0), "]");
    const Memory &Array = Kernel.Memories[I.Immediate];
    return concat(
        "*(", printPointer(Array, getAccessType(Array, printVectorType(As))),
        ")(m", I.Immediate, " + ", get(I, 0), ")");
  }

  Lanes load(const Instruction &I) {
    Type Carrier = getCarrier(I.Result);
    if (Carrier.Lanes == 1)
      return define([&](int) { return printPlace(I, Carrier); });
    line(printVectorType(Carrier), " t", Current, " = ", printPlace(I, Carrier),
         ";");
    int PerComponent = I.Result.Lanes / Carrier.Lanes;
    return define([&](int Lane) {
      int Shift = Lane % PerComponent * getBitCount(I.Result.Element);
      return concat("t", Current, Components[Lane / PerComponent],
                    Shift ? concat(" >> ", Shift) : "");
    });
  }

  void store(const Instruction &I) {
    Type Moved = getType(I, 1);
    Type Carrier = getCarrier(Moved);
    if (Carrier.Lanes == 1)
      return line(printPlace(I, Carrier), " = ", get(I, 1), ";");
    line(printVectorType(Carrier), " t", Current, ";");
    int PerComponent = Moved.Lanes / Carrier.Lanes;
    for (int Component = 0; Component < Carrier.Lanes; ++Component) {
      std::vector<std::string> Parts;
      for (int Part = 0; Part < PerComponent; ++Part) {
        const std::string &Lane = get(I, 1, Component * PerComponent + Part);
        Parts.push_back(
            PerComponent == 1
                ? Lane
                : concat("(u32)", cast(toUnsigned(Moved.Element), Lane), " << ",
                         Part * getBitCount(Moved.Element)));
      }
      line("t", Current, Components[Component], " = ",
           absl::StrJoin(Parts, " | "), ";");
    }
    line(printPlace(I, Carrier), " = t", Current, ";");
  }

  const Function &Kernel;
  const CDialect &Spell;
  std::vector<Lanes> Values;
  ValueId Current = 0;
  std::size_t Depth = 1;
  std::string Body;
  std::set<std::string> AliasingTypes;
};

} // namespace

std::string printC(const Function &Kernel, Dialect Language) {
  return CPrinter(Kernel, getCDialect(Language)).run();
}

} // namespace streamexecutor::detail::ir
