/// \file
/// What the tables of functions that cases may call are written with.

#pragma once

#include "NumPy/Cases.h"

namespace streamexecutor::test {

/// A parsed expression: a word, and what follows it in brackets. A list has no
/// word.
struct Term {
  std::string Word;
  std::vector<Term> Arguments;
};

/// What a function gives. Cases choose among several with `part(Call, N)`.
struct Results {
  Results(Array Only) : Each{std::move(Only)} {}
  Results(std::vector<Array> Several) : Each(std::move(Several)) {}

  std::vector<Array> Each;
};

/// A term that is being evaluated.
struct Call {
  Call operator[](std::size_t I) const {
    return {Self.Arguments.at(I), Uploaded};
  }
  std::size_t size() const { return Self.Arguments.size(); }
  bool is(std::string_view Word) const { return Self.Word == Word; }
  /// Whether one of the arguments is this word.
  bool has(std::string_view Word) const;
  bool isList() const { return Self.Word.empty(); }
  /// Whether it is a call, or an input's name.
  bool isArray() const;

  Results results() const;
  Array array() const { return results().Each.at(0); }
  std::vector<Array> arrays() const;
  ArrayOrScalar operand() const;
  std::optional<Scalar> number() const;
  std::int64_t integer() const { return std::stoll(Self.Word); }
  /// A list of integers, or a single one.
  Shape list() const;
  DType type() const { return findDType(Self.Word).value(); }
  detail::OptionalAxis axis() const;
  detail::ReducedAxes axes() const;
  /// KeepDims, if that is among the arguments.
  detail::Keep keep() const;
  /// An index other than an array.
  Index index() const;

  const Term &Self;
  std::map<std::string, Array> &Uploaded;
};

struct Function {
  std::string_view Name;
  Results (*Evaluate)(Call);
};

/// Makes its functions known when the program starts.
struct FunctionTable {
  FunctionTable(std::initializer_list<Function> Functions);
};

} // namespace streamexecutor::test

#define SE_ENTRY(Name, ...)                                                    \
  {Name, [](Call C) -> Results { return __VA_ARGS__; }},
