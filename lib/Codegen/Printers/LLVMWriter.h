/// \file
/// Writes the instructions of one function in LLVM's text form.

#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Codegen/IR.h"
#include "Support/Errors.h"

namespace streamexecutor::detail::ir {

/// A register or a constant. One lane is a scalar, not a vector.
struct LLVMValue {
  Type Of;
  std::string Name;

  /// The type, then the name.
  std::string typed() const;
};

class LLVMWriter {
public:
  /// Such as "<4 x float>".
  static std::string printType(Type Of);
  static std::string printType(std::string_view Element, int Lanes);

  template <typename... Pieces> void line(const Pieces &...Parts) {
    absl::StrAppend(&Body, "  ", toPiece(Parts)..., "\n");
  }
  /// Writes an instruction, and gives its register.
  template <typename... Pieces> std::string assign(const Pieces &...Parts) {
    std::string Name = concat("%v", NextRegister++);
    line(Name, " = ", Parts...);
    return Name;
  }
  void label(std::string_view Name) { Body += concat(Name, ":\n"); }
  /// A pointer to room on the stack, made once in the function's first block.
  std::string allocate(std::string_view Description);

  LLVMValue constant(Type Of, std::uint64_t Bits);
  /// `Operation` is such as "fadd" or "icmp eq".
  LLVMValue binary(std::string_view Operation, const LLVMValue &A,
                   const LLVMValue &B);
  LLVMValue binary(std::string_view Operation, const LLVMValue &A,
                   std::uint64_t Bits) {
    return binary(Operation, A, constant(A.Of, Bits));
  }
  LLVMValue select(const LLVMValue &If, const LLVMValue &Then,
                   const LLVMValue &Else);
  LLVMValue cast(std::string_view Operation, const LLVMValue &V, Scalar To);
  /// Turns poison into some fixed value.
  LLVMValue freeze(const LLVMValue &V);

  /// The chosen lanes of `V`, in that order.
  LLVMValue pick(const LLVMValue &V, std::span<const int> Lanes);
  /// The lanes of all parts, which have one type, end to end.
  LLVMValue join(std::vector<LLVMValue> Parts);

  /// Calls and declares a function without effects whose operands and result
  /// have one type.
  LLVMValue call(std::string_view Symbol, std::span<const LLVMValue> Inputs);
  void declare(std::string Declaration) {
    Declarations.insert(std::move(Declaration));
  }

  std::string getBody() const { return Allocations + Body; }
  std::string getDeclarations() const;

private:
  LLVMValue shuffle(const LLVMValue &A, const LLVMValue &B,
                    std::span<const int> Lanes);

  std::string Allocations;
  std::string Body;
  std::set<std::string> Declarations;
  std::size_t NextRegister = 0;
};

} // namespace streamexecutor::detail::ir
