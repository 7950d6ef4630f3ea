/// \file
/// Finds a source's kernels, and their parameters, in Clang's syntax tree.

#pragma once

#include <string>
#include <vector>

#include "Options.h"
#include "Program.h"
#include "clang/Basic/SourceLocation.h"

namespace clang {
class ASTContext;
class Decl;
} // namespace clang

namespace streamexecutor::kernelc {

/// The indices of the instantiations whose kernel is declared in `Declared`.
std::vector<std::size_t> findDeclaredInstantiations(const Options &Asked,
                                                    clang::Decl *Declared);

/// The variable that holds the address of an instantiation's kernel.
std::string getInstantiationVariable(std::size_t Index);

struct SignatureReport {
  /// For each kernel: where it, and all that it uses, is defined.
  std::vector<std::vector<clang::SourceLocation>> Reached;
  /// Lines that say why the kernels cannot be used.
  std::string Errors;
  /// Whether Clang's own errors hid an instantiation.
  bool LacksInstantiation = false;
  /// Whether they hid a kernel's parameters.
  bool LacksParameters = false;
};

/// Fills in the program's kernels, types, headers and notes.
SignatureReport readSignatures(const Options &Asked, clang::ASTContext &Context,
                               Program &Result);

} // namespace streamexecutor::kernelc
