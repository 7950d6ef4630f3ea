#include "Codegen/Printers/LLVMWriter.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"

namespace streamexecutor::detail::ir {
namespace {

std::vector<int> countTo(int End) {
  std::vector<int> Numbers(End);
  std::iota(Numbers.begin(), Numbers.end(), 0);
  return Numbers;
}

} // namespace

std::string LLVMValue::typed() const {
  return concat(LLVMWriter::printType(Of), " ", Name);
}

std::string LLVMWriter::printType(std::string_view Element, int Lanes) {
  return Lanes == 1 ? std::string(Element)
                    : concat("<", Lanes, " x ", Element, ">");
}

std::string LLVMWriter::printType(Type Of) {
  if (isFloat(Of.Element))
    return printType(Of.Element == Scalar::F32 ? "float" : "double", Of.Lanes);
  return printType(concat("i", getBitCount(Of.Element)), Of.Lanes);
}

std::string LLVMWriter::allocate(std::string_view Description) {
  std::string Name = concat("%v", NextRegister++);
  Allocations += concat("  ", Name, " = alloca ", Description, "\n");
  return Name;
}

LLVMValue LLVMWriter::constant(Type Of, std::uint64_t Bits) {
  if (isFloat(Of.Element))
    return cast("bitcast", constant({toUnsigned(Of.Element), Of.Lanes}, Bits),
                Of.Element);
  int Unused = 64 - getBitCount(Of.Element);
  std::int64_t Number = static_cast<std::int64_t>(Bits << Unused) >> Unused;
  LLVMValue Lane{{Of.Element}, concat(Number)};
  if (Of.Lanes == 1)
    return Lane;
  if (Number == 0)
    return {Of, "zeroinitializer"};
  std::vector<std::string> All(Of.Lanes, Lane.typed());
  // Named, so that the list is written once.
  return cast("bitcast", {Of, concat("<", absl::StrJoin(All, ", "), ">")},
              Of.Element);
}

LLVMValue LLVMWriter::binary(std::string_view Operation, const LLVMValue &A,
                             const LLVMValue &B) {
  bool IsComparison = Operation.substr(1).starts_with("cmp");
  return {{IsComparison ? Scalar::Bool : A.Of.Element, A.Of.Lanes},
          assign(Operation, " ", A.typed(), ", ", B.Name)};
}

LLVMValue LLVMWriter::select(const LLVMValue &If, const LLVMValue &Then,
                             const LLVMValue &Else) {
  return {Then.Of, assign("select ", If.typed(), ", ", Then.typed(), ", ",
                          Else.typed())};
}

LLVMValue LLVMWriter::cast(std::string_view Operation, const LLVMValue &V,
                           Scalar To) {
  Type Result{To, V.Of.Lanes};
  return {Result, assign(Operation, " ", V.typed(), " to ", printType(Result))};
}

LLVMValue LLVMWriter::freeze(const LLVMValue &V) {
  return {V.Of, assign("freeze ", V.typed())};
}

LLVMValue LLVMWriter::shuffle(const LLVMValue &A, const LLVMValue &B,
                              std::span<const int> Lanes) {
  return {{A.Of.Element, static_cast<int>(Lanes.size())},
          assign("shufflevector ", A.typed(), ", ", B.typed(), ", <",
                 Lanes.size(), " x i32> <i32 ", absl::StrJoin(Lanes, ", i32 "),
                 ">")};
}

LLVMValue LLVMWriter::pick(const LLVMValue &V, std::span<const int> Lanes) {
  if (std::ranges::equal(Lanes, countTo(V.Of.Lanes)))
    return V;
  if (Lanes.size() == 1)
    return {{V.Of.Element},
            assign("extractelement ", V.typed(), ", i32 ", Lanes[0])};
  LLVMValue Source = V;
  if (V.Of.Lanes == 1) {
    Source.Of.Lanes = static_cast<int>(Lanes.size());
    Source.Name = assign("insertelement ", printType(Source.Of), " poison, ",
                         V.typed(), ", i32 0");
  }
  return shuffle(Source, {Source.Of, "poison"}, Lanes);
}

LLVMValue LLVMWriter::join(std::vector<LLVMValue> Parts) {
  Type Part = Parts[0].Of;
  int Total = Part.Lanes * static_cast<int>(Parts.size());
  if (Part.Lanes == 1 && Total > 1) {
    LLVMValue Result{{Part.Element, Total}, "poison"};
    for (int Lane = 0; Lane < Total; ++Lane)
      Result.Name = assign("insertelement ", Result.typed(), ", ",
                           Parts[Lane].typed(), ", i32 ", Lane);
    return Result;
  }
  // A shuffle takes two vectors of one type, so they are joined in pairs.
  while (Parts.size() > 1) {
    if (Parts.size() % 2)
      Parts.push_back({Parts[0].Of, "poison"});
    std::vector<LLVMValue> Pairs;
    for (std::size_t I = 0; I < Parts.size(); I += 2)
      Pairs.push_back(
          shuffle(Parts[I], Parts[I + 1], countTo(2 * Parts[I].Of.Lanes)));
    Parts = std::move(Pairs);
  }
  return pick(Parts[0], countTo(Total));
}

LLVMValue LLVMWriter::call(std::string_view Symbol,
                           std::span<const LLVMValue> Inputs) {
  std::string Common = printType(Inputs[0].Of);
  std::vector<std::string> Arguments;
  for (const LLVMValue &Input : Inputs)
    Arguments.push_back(Input.typed());
  // Without nobuiltin, LLVM would work out some calls by other means.
  declare(
      concat("declare ", Common, " @", Symbol, "(",
             absl::StrJoin(std::vector(Inputs.size(), Common), ", "), ")",
             Symbol.starts_with("llvm.")
                 ? ""
                 : " nobuiltin nounwind willreturn speculatable memory(none)"));
  return {Inputs[0].Of, assign("call ", Common, " @", Symbol, "(",
                               absl::StrJoin(Arguments, ", "), ")")};
}

std::string LLVMWriter::getDeclarations() const {
  return absl::StrJoin(Declarations, "\n");
}

} // namespace streamexecutor::detail::ir
