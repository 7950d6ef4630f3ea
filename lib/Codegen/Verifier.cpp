/// \file
/// Checks the rules that IR.h states.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "Codegen/Compilation.h"
#include "Codegen/Dump.h"
#include "Codegen/Primitives.h"
#include "Support/Errors.h"
#include "absl/strings/ascii.h"

namespace streamexecutor::detail {
namespace {

using namespace ir;

constexpr int MaxLanes = 64;

/// A string literal that says which rule is broken, or null.
using Fault = const char *;

Fault require(bool Holds, Fault Otherwise) {
  return Holds ? nullptr : Otherwise;
}

bool isIndex(Type Of) {
  return Of == Type{Scalar::I32} || Of == Type{Scalar::I64};
}

bool isIdentifier(const std::string &Name) {
  return !Name.empty() && !absl::ascii_isdigit(Name[0]) &&
         std::ranges::all_of(Name, [](unsigned char Letter) {
           return absl::ascii_isalnum(Letter) || Letter == '_';
         });
}

std::size_t countOperands(const Instruction &I) {
  switch (I.Code) {
  case Opcode::Constant:
  case Opcode::Word:
  case Opcode::GroupId:
  case Opcode::LocalId:
  case Opcode::End:
  case Opcode::Barrier:
    return 0;
  case Opcode::Compute:
    return getInfo(I.Operation).Arity;
  case Opcode::Pack:
    return I.Operands.size() == 1 ? 1 : I.Result.Lanes;
  case Opcode::Store:
  case Opcode::AtomicAdd:
  case Opcode::Set:
    return 2;
  case Opcode::Loop:
    return 3;
  default:
    return 1;
  }
}

class Verifier {
public:
  Verifier(const Function &Kernel, const CodeTarget &Target)
      : Kernel(Kernel), Target(Target), IsVisible(Kernel.Body.size()) {}

  /// Empty if all is well.
  std::string findFault() {
    if (Fault Found = checkHeader())
      return Found;
    for (ValueId Id = 0; Id < Kernel.Body.size(); ++Id) {
      const Instruction &I = Kernel.Body[Id];
      Fault Found = checkOperands(I);
      if (!Found)
        Found = checkTypes(I);
      if (Found)
        return concat("in `", dump(I, Id), "`, ", Found);
      enter(I, Id);
    }
    return OpenBlocks.empty() ? "" : "a block has no end";
  }

private:
  Fault checkHeader() const {
    if (!isIdentifier(Kernel.Name))
      return "the name is not an identifier";
    if (Kernel.GroupSize < 1 || Kernel.GroupSize > Target.MaxGroupSize)
      return "the target has no groups of this size";
    if (Kernel.WordCount == 0)
      return "there is no argument word";
    std::size_t SharedBytes = 0;
    for (const Memory &Array : Kernel.Memories) {
      if (Array.Element == Scalar::Bool)
        return "a memory holds Bool";
      if (!Array.isShared() && Array.OffsetWord >= Kernel.WordCount)
        return "a memory's offset word does not exist";
      SharedBytes += Array.SharedCount * getBitCount(Array.Element) / 8;
    }
    return require(SharedBytes <= Target.SharedBytes,
                   "the target has too little shared memory");
  }

  void enter(const Instruction &I, ValueId Id) {
    IsVisible[Id] = hasResult(I.Code);
    if (I.Code == Opcode::Loop || I.Code == Opcode::If) {
      OpenBlocks.push_back(Id);
    } else if (I.Code == Opcode::End) {
      std::fill(IsVisible.begin() + OpenBlocks.back(), IsVisible.begin() + Id,
                false);
      OpenBlocks.pop_back();
    }
  }

  Fault checkOperands(const Instruction &I) const {
    if (hasResult(I.Code) && (I.Result.Lanes < 1 || I.Result.Lanes > MaxLanes))
      return "the lane count is not from 1 to 64";
    if (I.Operands.size() != countOperands(I))
      return "the number of operands is wrong";
    for (std::size_t K = 0; K < I.Operands.size(); ++K) {
      ValueId Input = I.Operands[K];
      if (Input >= IsVisible.size() || !IsVisible[Input])
        return "an operand is not a visible value";
      bool NeedsVariable =
          K == 0 && (I.Code == Opcode::Get || I.Code == Opcode::Set);
      if (NeedsVariable != (Kernel.Body[Input].Code == Opcode::Declare))
        return NeedsVariable ? "the first operand is not a variable"
                             : "a variable is used without get";
    }
    return nullptr;
  }

  Type getType(const Instruction &I, std::size_t Operand) const {
    return Kernel.Body[I.Operands[Operand]].Result;
  }

  bool haveType(const Instruction &I, Type Of, std::size_t First = 0) const {
    return std::all_of(
        I.Operands.begin() + First, I.Operands.end(),
        [&](ValueId Input) { return Kernel.Body[Input].Result == Of; });
  }

  Fault checkTypes(const Instruction &I) const {
    Type Result = I.Result;
    switch (I.Code) {
    case Opcode::Constant:
      return require(std::cmp_less_equal(std::bit_width(I.Immediate),
                                         getBitCount(Result.Element)),
                     "the bits do not fit the type");
    case Opcode::Word:
      return require(I.Immediate < Kernel.WordCount &&
                         Result == Type{Scalar::U64},
                     "there is no such word");
    case Opcode::GroupId:
    case Opcode::LocalId:
      return require(Result == Type{Scalar::I32}, "an id is not an i32");
    case Opcode::Compute:
      return checkCompute(I);
    case Opcode::Convert:
      return require(Result.Element != Scalar::Bool &&
                         Result.Lanes == getType(I, 0).Lanes,
                     "the result is Bool or has other lanes");
    case Opcode::Bitcast:
      return require(Result.Element != Scalar::Bool &&
                         Result.Lanes == getType(I, 0).Lanes &&
                         getBitCount(Result.Element) ==
                             getBitCount(getType(I, 0).Element),
                     "the types differ in width or lanes, or are Bool");
    case Opcode::Pack:
      return require(haveType(I, {Result.Element}),
                     "an operand is not one lane of the result");
    case Opcode::Extract:
      return checkExtract(I);
    case Opcode::Any:
      return require(Result == Type{Scalar::Bool} &&
                         getType(I, 0).Element == Scalar::Bool,
                     "the operand or the result is not Bool");
    case Opcode::AtomicAdd:
      if ((Result != Type{Scalar::U32} &&
           (Result != Type{Scalar::U64} || !Target.HasWideAtomics)) ||
          getType(I, 1) != Result)
        return "the operand or the result is not one u32, nor a u64 that the "
               "target takes";
      [[fallthrough]];
    case Opcode::Load:
      return checkAccess(I, Result);
    case Opcode::Store:
      return checkAccess(I, getType(I, 1));
    case Opcode::Declare:
    case Opcode::Get:
      return require(haveType(I, Result), "the variable has another type");
    case Opcode::Set:
      return require(haveType(I, getType(I, 0)),
                     "the variable has another type");
    case Opcode::Loop:
      return require(isIndex(Result) && haveType(I, Result),
                     "the bounds and the step are not all i32 or all i64");
    case Opcode::BreakIf:
      if (std::ranges::none_of(OpenBlocks, [&](ValueId Block) {
            return Kernel.Body[Block].Code == Opcode::Loop;
          }))
        return "no loop is open";
      [[fallthrough]];
    case Opcode::If:
      return require(haveType(I, {Scalar::Bool}),
                     "the condition is not one Bool");
    case Opcode::End:
      return require(!OpenBlocks.empty(), "no block is open");
    case Opcode::Barrier:
      return nullptr;
    case Opcode::Shuffle:
      if (std::cmp_greater_equal(
              I.Immediate, std::min(Target.SubgroupSize, Kernel.GroupSize)))
        return "the other thread is outside the subgroup";
      return require(haveType(I, Result), "the operand has another type");
    }
    return "the opcode is unknown";
  }

  Fault checkCompute(const Instruction &I) const {
    const PrimitiveInfo &Info = getInfo(I.Operation);
    bool IsSelect = I.Operation == Primitive::Select;
    Type Common = getType(I, I.Operands.size() - 1);
    if (IsSelect && getType(I, 0) != Type{Scalar::Bool, Common.Lanes})
      return "the condition is not a Bool for each lane";
    if (!haveType(I, Common, IsSelect ? 1 : 0))
      return "the operands differ in type";
    if (!Info.accepts(Common.Element))
      return "the operation does not take this type";
    if (I.Operation == Primitive::RoundToBFloat &&
        !Target.HasBFloat16Conversion)
      return "the target lacks the operation";
    return require(I.Result ==
                       Type{Info.getResult(Common.Element), Common.Lanes},
                   "the result has the wrong type");
  }

  Fault checkExtract(const Instruction &I) const {
    Type Source = getType(I, 0);
    if (Source.Element != I.Result.Element)
      return "the result has the wrong type";
    if (std::cmp_greater_equal(I.Immediate, Source.Lanes))
      return "a lane does not exist";
    std::int64_t Last = static_cast<std::int64_t>(I.Immediate) +
                        std::int64_t{I.Step} * (I.Result.Lanes - 1);
    return require(Last >= 0 && Last < Source.Lanes, "a lane does not exist");
  }

  Fault checkAccess(const Instruction &I, Type Moved) const {
    if (I.Immediate >= Kernel.Memories.size())
      return "there is no such memory";
    const Memory &Array = Kernel.Memories[I.Immediate];
    if (!isIndex(getType(I, 0)))
      return "the index is not one i32 or i64";
    if (Moved.Element != Array.Element)
      return "the memory holds another type";
    if (I.Code != Opcode::Load && Array.IsReadOnly)
      return "the memory is read-only";
    if (Moved.Lanes == 1 || Target.MaxGroupSize == 1)
      return nullptr;
    auto Bytes =
        static_cast<unsigned>(Moved.Lanes * getBitCount(Moved.Element) / 8);
    return require(!Array.isShared() && std::has_single_bit(Bytes) &&
                       Bytes <= 16,
                   "a vector access is not to 2, 4, 8 or 16 global bytes");
  }

  const Function &Kernel;
  const CodeTarget &Target;
  std::vector<bool> IsVisible;
  std::vector<ValueId> OpenBlocks;
};

} // namespace

Error verify(const Function &Kernel, const CodeTarget &Target) {
  std::string Found = Verifier(Kernel, Target).findFault();
  if (Found.empty())
    return Error::success();
  return internalError("StreamExecutor generated an invalid kernel: ", Found,
                       "; please report this\n", dump(Kernel));
}

} // namespace streamexecutor::detail
