#include <stdexcept>

#include "NumPy/Cases.h"

namespace streamexecutor::test {
namespace {

/// A parsed expression: a word, and what follows it in brackets. A list has no
/// word.
struct Term {
  std::string Word;
  std::vector<Term> Arguments;
};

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

std::optional<Scalar> toNumber(const Term &T) {
  if (T.Word == "True" || T.Word == "False")
    return T.Word == "True";
  if (T.Word == "complex")
    return std::complex(std::stod(T.Arguments[0].Word),
                        std::stod(T.Arguments[1].Word));
  if (T.Word.find_first_of("-0123456789") != 0)
    return std::nullopt;
  if (T.Word.find('.') != std::string::npos)
    return std::stod(T.Word);
  return T.Word[0] == '-' ? Scalar(std::stoll(T.Word)) : std::stoull(T.Word);
}

Shape toList(const Term &T) {
  Shape Result;
  for (const Term &Item : T.Arguments)
    Result.push_back(std::stoll(Item.Word));
  return Result;
}

Index toIndex(const Term &T) {
  auto GetBound = [&](std::size_t I) -> detail::SliceBound {
    if (T.Arguments[I].Word == "None")
      return None;
    return std::stoll(T.Arguments[I].Word);
  };
  if (T.Word == "Slice")
    return Slice(GetBound(0), GetBound(1), GetBound(2));
  if (T.Word == "NewAxis")
    return NewAxis;
  return T.Word == "Ellipsis" ? Index(Ellipsis) : Index(std::stoll(T.Word));
}

/// A term that is being evaluated.
struct Call {
  Call operator[](std::size_t I) const {
    return {Self.Arguments.at(I), Uploaded};
  }
  Array array() const;
  ArrayOrScalar operand() const {
    std::optional<Scalar> Number = toNumber(Self);
    return Number ? ArrayOrScalar(*Number) : array();
  }

  const Term &Self;
  std::map<std::string, Array> &Uploaded;
};

struct ReductionOptions {
  explicit ReductionOptions(const Term &T) {
    for (const Term &Option : T.Arguments) {
      if (Option.Word.empty())
        Axes = toList(Option);
      else if (Option.Word == "KeepDims")
        Dims = KeepDims;
      else if (Option.Word == "Correction")
        Lost = Correction(std::stod(Option.Arguments[0].Word));
    }
  }

  detail::ReducedAxes Axes = None;
  detail::Keep Dims;
  Correction Lost{0};
};

Array callClip(Call C) {
  if (C[1].Self.Word == "None")
    return clip(C[0].array(), None, C[2].operand());
  if (C[2].Self.Word == "None")
    return clip(C[0].array(), C[1].operand(), None);
  return clip(C[0].array(), C[1].operand(), C[2].operand());
}

Array callIndex(Call C) {
  std::vector<Index> Indices;
  for (std::size_t I = 1; I < C.Self.Arguments.size(); ++I)
    Indices.push_back(toIndex(C[I].Self));
  return C[0].array()(std::span<const Index>(Indices));
}

#define SE_ENTRY(Name, ...) {Name, [](Call C) -> Array { return __VA_ARGS__; }},
#define SE_ARGUMENTS_1 C[0].array()
#define SE_ARGUMENTS_2 C[0].operand(), C[1].operand()
#define SE_ARGUMENTS_3 SE_ARGUMENTS_2, C[2].operand()
#define SE_FUNCTION(Id, Name, Arity, ...)                                      \
  SE_ENTRY(#Name, Name(SE_ARGUMENTS_##Arity))
#define SE_SCALAR_OP(...)
#define SE_OPERATOR(Name, Symbol)                                              \
  SE_ENTRY("op_" #Name,                                                        \
           toNumber(C[0].Self)   ? *toNumber(C[0].Self) Symbol C[1].array()    \
           : toNumber(C[1].Self) ? C[0].array() Symbol *toNumber(C[1].Self)    \
                                 : C[0].array() Symbol C[1].array())
#define SE_OPERATORS(Name, Symbol)                                             \
  SE_OPERATOR(Name, Symbol)                                                    \
  SE_ENTRY("op_i" #Name, copy(C[0].array()) Symbol## = C[1].operand())
#define SE_REDUCTION(Name)                                                     \
  SE_ENTRY(#Name, Name(C[0].array(), ReductionOptions(C.Self).Axes,            \
                       ReductionOptions(C.Self).Dims))
#define SE_SPREAD(Name)                                                        \
  SE_ENTRY(#Name,                                                              \
           Name(C[0].array(), ReductionOptions(C.Self).Axes,                   \
                ReductionOptions(C.Self).Lost, ReductionOptions(C.Self).Dims))

struct Function {
  std::string_view Name;
  Array (*Evaluate)(Call);
};

// clang-format off
constexpr Function Functions[] = {
#include "Codegen/ScalarOps.def"
  {"clip", callClip},
  {"at", callIndex},
  SE_ENTRY("pow", pow(SE_ARGUMENTS_2))
  SE_ENTRY("real", real(C[0].array()))
  SE_ENTRY("imag", imag(C[0].array()))
  SE_ENTRY("isclose", isclose(SE_ARGUMENTS_2, std::stod(C[2].Self.Word),
                              std::stod(C[3].Self.Word),
                              C[4].Self.Word == "True"))
  SE_ENTRY("astype", astype(C[0].array(), findDType(C[1].Self.Word).value()))
  SE_ENTRY("view", view(C[0].array(), findDType(C[1].Self.Word).value()))
  SE_ENTRY("reshape", reshape(C[0].array(), toList(C[1].Self)))
  SE_ENTRY("broadcastTo", broadcastTo(C[0].array(), toList(C[1].Self)))
  SE_ENTRY("permuteDims", permuteDims(C[0].array(), toList(C[1].Self)))
  SE_ENTRY("flip", flip(C[0].array(), toList(C[1].Self)))
  SE_ENTRY("op_assign", copy(C[0].array()).assign(C[1].operand()))
  SE_OPERATORS(add, +) SE_OPERATORS(sub, -) SE_OPERATORS(mul, *)
  SE_OPERATORS(truediv, /) SE_OPERATORS(mod, %) SE_OPERATORS(and, &)
  SE_OPERATORS(or, |) SE_OPERATORS(xor, ^) SE_OPERATORS(lshift, <<)
  SE_OPERATORS(rshift, >>)
  SE_OPERATOR(eq, ==) SE_OPERATOR(ne, !=) SE_OPERATOR(lt, <)
  SE_OPERATOR(le, <=) SE_OPERATOR(gt, >) SE_OPERATOR(ge, >=)
  SE_REDUCTION(sum) SE_REDUCTION(prod) SE_REDUCTION(min) SE_REDUCTION(max)
  SE_REDUCTION(argmin) SE_REDUCTION(argmax) SE_REDUCTION(all) SE_REDUCTION(any)
  SE_REDUCTION(countNonzero) SE_REDUCTION(mean) SE_REDUCTION(logsumexp)
  SE_REDUCTION(nansum) SE_REDUCTION(nanprod) SE_REDUCTION(nanmin)
  SE_REDUCTION(nanmax) SE_REDUCTION(nanargmin) SE_REDUCTION(nanargmax)
  SE_REDUCTION(nanmean)
  SE_SPREAD(var) SE_SPREAD(stddev) SE_SPREAD(nanvar) SE_SPREAD(nanstddev)
};
// clang-format on

Array Call::array() const {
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
  for (const Function &Candidate : Functions)
    if (Candidate.Name == Self.Word)
      return Candidate.Evaluate(*this);
  throw std::runtime_error("no function is named " + Self.Word);
}

} // namespace

Array interpret(std::string_view Text, std::map<std::string, Array> &Uploaded) {
  Term Root = parse(Text);
  return Call{Root, Uploaded}.array();
}

} // namespace streamexecutor::test
