#include "NumPy/Interpreter.h"

#include <algorithm>
#include <stdexcept>

namespace streamexecutor::test {
namespace {

Term parse(std::string_view &Text) {
  Text.remove_prefix(Text.find_first_not_of(", "));
  Term Result{std::string(Text.substr(0, Text.find_first_of("([,])"))), {}};
  Text.remove_prefix(Result.Word.size());
  if (Text.starts_with('(') || Text.starts_with('[')) {
    Text.remove_prefix(1);
    while (Text.at(0) != ')' && Text.at(0) != ']')
      Result.Arguments.push_back(parse(Text));
    Text.remove_prefix(1);
  }
  return Result;
}

std::map<std::string_view, Results (*)(Call)> &getFunctions() {
  static std::map<std::string_view, Results (*)(Call)> Known;
  return Known;
}

/// `array([1, 2, 3], int8)`.
Results makeLiteral(Call C) {
  bool IsWhole = C[1].type() <= DType::UInt64;
  std::vector<std::uint64_t> Integers;
  std::vector<double> Reals;
  for (const Term &Item : C[0].Self.Arguments) {
    if (IsWhole)
      Integers.push_back(std::stoull(Item.Word));
    else
      Reals.push_back(std::stod(Item.Word));
  }
  return IsWhole ? asArray(Integers, C[1].type()) : asArray(Reals, C[1].type());
}

/// `ramp([2, 3], int8, First)` counts up, in memory.
Results makeRamp(Call C) {
  std::int64_t Count = 1;
  for (std::int64_t Extent : C[0].list())
    Count *= Extent;
  std::vector<std::int64_t> Values;
  for (std::int64_t I = 0; I < Count; ++I)
    Values.push_back(C[2].integer() + I);
  return asArray(Values, C[0].list(), C[1].type());
}

Results takePart(Call C) {
  std::vector<Array> Parts = C[0].results().Each;
  return Parts.at(Parts.at(0).isOK() ? C[1].integer() : 0);
}

Results countParts(Call C) {
  std::vector<Array> Parts = C[0].results().Each;
  if (!Parts.empty() && !Parts[0].isOK())
    return Parts[0];
  return asArray(static_cast<std::int64_t>(Parts.size()));
}

// clang-format off
const FunctionTable Basics = {
  {"array", makeLiteral},
  {"ramp", makeRamp},
  {"part", takePart},
  {"count", countParts},
};
// clang-format on

} // namespace

FunctionTable::FunctionTable(std::initializer_list<Function> Functions) {
  for (const Function &Each : Functions)
    getFunctions().emplace(Each.Name, Each.Evaluate);
}

bool Call::has(std::string_view Word) const {
  return std::ranges::count(Self.Arguments, Word, &Term::Word) != 0;
}

bool Call::isArray() const {
  return getFunctions().contains(Self.Word) ||
         getCaseFile().Inputs.contains(Self.Word);
}

Results Call::results() const {
  if (Self.Arguments.empty()) {
    auto [Entry, IsNew] = Uploaded.try_emplace(Self.Word);
    if (IsNew) {
      const HostArray &Input = getCaseFile().Inputs.at(Self.Word);
      Entry->second =
          detail::copyFromHost(Input.Bytes.data(), Input.Count, Input.Type,
                               &Input.Extents, std::nullopt);
    }
    return Entry->second;
  }
  auto Found = getFunctions().find(Self.Word);
  if (Found == getFunctions().end())
    throw std::runtime_error("no function is named " + Self.Word);
  return Found->second(*this);
}

std::vector<Array> Call::arrays() const {
  std::vector<Array> Result;
  for (const Term &Item : Self.Arguments)
    Result.push_back(Call{Item, Uploaded}.array());
  return Result;
}

ArrayOrScalar Call::operand() const {
  std::optional<Scalar> Number = number();
  return Number ? ArrayOrScalar(*Number) : array();
}

std::optional<Scalar> Call::number() const {
  const std::string &Word = Self.Word;
  if (is("True") || is("False"))
    return is("True");
  if (is("complex"))
    return std::complex(std::stod(Self.Arguments[0].Word),
                        std::stod(Self.Arguments[1].Word));
  if (Word.find_first_of("-0123456789") != 0)
    return std::nullopt;
  if (Word.find('.') != std::string::npos)
    return std::stod(Word);
  return Word[0] == '-' ? Scalar(std::stoll(Word)) : std::stoull(Word);
}

Shape Call::list() const {
  if (!isList())
    return integer();
  Shape Result;
  for (const Term &Item : Self.Arguments)
    Result.push_back(std::stoll(Item.Word));
  return Result;
}

detail::OptionalAxis Call::axis() const {
  return is("None") ? detail::OptionalAxis(None) : integer();
}

detail::ReducedAxes Call::axes() const {
  return is("None") ? detail::ReducedAxes(None) : list();
}

detail::Keep Call::keep() const {
  return has("KeepDims") ? detail::Keep(KeepDims) : std::nullopt;
}

Index Call::index() const {
  auto GetBound = [&](std::size_t I) -> detail::SliceBound {
    if ((*this)[I].is("None"))
      return None;
    return (*this)[I].integer();
  };
  if (is("Slice"))
    return Slice(GetBound(0), GetBound(1), GetBound(2));
  if (is("NewAxis"))
    return NewAxis;
  return is("Ellipsis") ? Index(Ellipsis) : Index(integer());
}

Array interpret(std::string_view Text, std::map<std::string, Array> &Uploaded) {
  Term Root = parse(Text);
  return Call{Root, Uploaded}.array();
}

} // namespace streamexecutor::test
