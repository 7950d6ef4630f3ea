#include "Array/Apply.h"

#include <algorithm>

#include "Array/Handles.h"
#include "Array/Promotion.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {
namespace {

using Operands = std::span<ArrayOrScalar *const>;

DType getOwnType(ArrayOrScalar &Operand) {
  if (const Array *Elements = ArrayAccess::getArray(Operand))
    return Elements->getDType();
  return ScalarAccess::getType(ArrayAccess::getScalar(Operand));
}

/// Each array counts alone: Int8 with UInt8 is Int16, yet Float16 holds both.
DType promoteToInexact(DType Common, Operands All) {
  if (isInexact(Common))
    return Common;
  DType Widest = DType::Float16;
  for (ArrayOrScalar *Operand : All)
    Widest = std::max(Widest, toInexact(ArrayAccess::getArray(*Operand)
                                            ? getOwnType(*Operand)
                                            : Common));
  return Widest;
}

/// What the rule asks of operands that promote to `Common`, if they fall short.
const char *findUnmetNeed(TypeRule Rule, DType Common) {
  switch (Rule) {
  case TypeRule::NotBool:
    return Common == DType::Bool
               ? "numbers; use logicalXor, logicalNot or astype on bool"
               : nullptr;
  case TypeRule::NotComplex:
  case TypeRule::RealNumber:
  case TypeRule::RealFloat:
  case TypeRule::RealTest:
    return isComplex(Common) ? "real numbers" : nullptr;
  case TypeRule::Bitwise:
  case TypeRule::Shift:
    return isInexact(Common) ? "bool, or integers that one type can hold"
                             : nullptr;
  default:
    return nullptr;
  }
}

DType getWorkingType(TypeRule Rule, DType Common, Operands All) {
  switch (Rule) {
  case TypeRule::BoolAsInt8:
  case TypeRule::RealNumber:
  case TypeRule::Shift:
    return Common == DType::Bool ? DType::Int8 : Common;
  case TypeRule::BoolAsFloat:
    return Common == DType::Bool ? DType::Float16 : Common;
  case TypeRule::Quotient:
    return isInexact(Common) ? Common : DType::Float64;
  case TypeRule::Inexact:
  case TypeRule::RealFloat:
    return promoteToInexact(Common, All);
  case TypeRule::Angle:
    return Common == DType::Bool ? DType::Float64 : toInexact(Common);
  case TypeRule::Logical:
    return DType::Bool;
  default:
    return Common;
  }
}

DType getResultType(TypeRule Rule, DType Working) {
  switch (Rule) {
  case TypeRule::Part:
  case TypeRule::Angle:
    return getPartType(Working);
  case TypeRule::Test:
  case TypeRule::RealTest:
  case TypeRule::Comparison:
    return DType::Bool;
  default:
    return Working;
  }
}

/// Whether these are integers that `Working` does not hold exactly.
bool needsWideComparison(DType Working, Operands All) {
  if (Working != DType::Float64 && !isInteger(Working))
    return false;
  if (isInexact(getOwnType(*All[0])) || isInexact(getOwnType(*All[1])))
    return false;
  return Working == DType::Float64 ||
         std::ranges::any_of(All, [&](ArrayOrScalar *Operand) {
           return !ArrayAccess::getArray(*Operand) &&
                  !toConstant(ArrayAccess::getScalar(*Operand), Working);
         });
}

[[gnu::cold]] Error describeUnmetNeed(const char *Need, Operands All) {
  std::string Types;
  for (ArrayOrScalar *Operand : All)
    Types += concat(Types.empty() ? "" : " and ", getName(getOwnType(*Operand)),
                    ArrayAccess::getArray(*Operand) ? "" : " (a number)");
  return invalidArgument("not defined for ", Types, ": it takes ", Need);
}

} // namespace

DType promote(Operands All) {
  // Promotion is not associative. Like NumPy, start from the highest kind.
  DType Types[3] = {};
  std::size_t Count = 0;
  for (ArrayOrScalar *Operand : All)
    if (const Array *Elements = ArrayAccess::getArray(*Operand))
      Types[Count++] = Elements->getDType();
  DType Common = std::max({Types[0], Types[1], Types[2]});
  for (std::size_t I = 0; I < Count; ++I)
    if (Types[I] != Common)
      Common = streamexecutor::resultType(Common, Types[I]);
  for (ArrayOrScalar *Operand : All)
    if (!ArrayAccess::getArray(*Operand))
      Common = resultType(Common, ArrayAccess::getScalar(*Operand));
  return Common;
}

Array refuse(std::string_view Operation, Arguments All, const Error &Reason) {
  for (ArrayOrScalar *Operand : All)
    if (const Array *Elements = ArrayAccess::getArray(*Operand))
      if (Error Earlier = Elements->getStatus())
        return makeFailed(std::move(Earlier));
  return makeFailed(Operation, Reason);
}

Array apply(std::string_view Operation, ScalarOp Op, Arguments All) {
  TypeRule Rule = getInfo(Op).Rule;
  std::size_t Conditions = Rule == TypeRule::Choice ? 1 : 0;
  Operands Promoted(All.begin() + Conditions, All.end());
  DType Common = promote(Promoted);
  if (const char *Need = findUnmetNeed(Rule, Common))
    return refuse(Operation, All, describeUnmetNeed(Need, Promoted));
  DType Working = getWorkingType(Rule, Common, Promoted);
  bool IsWide =
      Rule == TypeRule::Comparison && needsWideComparison(Working, Promoted);

  Input Inputs[3];
  for (std::size_t I = 0; I < All.size(); ++I) {
    ArrayOrScalar &Operand = *All.begin()[I];
    Input &In = Inputs[I];
    In.Type = I < Conditions ? DType::Bool : Working;
    if (IsWide)
      In.Type =
          getOwnType(Operand) == DType::UInt64 ? DType::UInt64 : DType::Int64;
    In.IsConstant = !ArrayAccess::getArray(Operand);
    if (!In.IsConstant)
      continue;
    auto Bits = toConstant(ArrayAccess::getScalar(Operand), In.Type);
    if (!Bits)
      return refuse(Operation, All, Bits.takeError());
    In.Bits = *Bits;
  }
  for (std::size_t I = 0; I < All.size(); ++I)
    if (Array *Elements = ArrayAccess::getArray(*All.begin()[I]))
      Inputs[I].Value = std::move(*Elements);
  return makeApply(Operation, Op, getResultType(Rule, Working),
                   {Inputs, All.size()});
}

Array computeUpdate(std::string_view Operation, ScalarOp Op, Array Old,
                    ArrayOrScalar &Operand) {
  DType Type = Old.getDType();
  Shape Extents = Old.getShape();
  ArrayOrScalar First(std::move(Old));
  Array Result = apply(Operation, Op, {&First, &Operand});
  if (checkOperand(Result))
    return Result;
  if (!canCastSameKind(Result.getDType(), Type))
    return makeFailed(
        Operation,
        invalidArgument("the result is ", getName(Result.getDType()),
                        ", which an array of ", getName(Type),
                        " cannot take in place; convert it with astype"));
  if (peekShape(Result) != Extents)
    return makeFailed(Operation, invalidArgument("the result has shape ",
                                                 format(peekShape(Result)),
                                                 ", but the destination has ",
                                                 format(Extents)));
  return Result;
}

Input toInput(std::string_view Operation, ArrayOrScalar Source, DType Type) {
  if (Array *Elements = ArrayAccess::getArray(Source))
    return Input::of(std::move(*Elements), Type);
  Expected<ConstantBits> Bits =
      toConstant(ArrayAccess::getScalar(Source), Type);
  return Bits ? Input::constant(*Bits, Type)
              : Input::of(makeFailed(Operation, Bits.takeError()), Type);
}

} // namespace streamexecutor::detail
