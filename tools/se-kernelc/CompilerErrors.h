/// \file
/// An error whose lines already say where each comes from.

#pragma once

#include <string>

#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

/// Lines such as "a.cu:3:1: error: ...", to be printed as they are.
class CompilerErrors : public llvm::ErrorInfo<CompilerErrors> {
public:
  static inline char ID = 0;

  explicit CompilerErrors(std::string Lines) : Lines(std::move(Lines)) {}

  void log(llvm::raw_ostream &Out) const override { Out << Lines; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  std::string Lines;
};

} // namespace streamexecutor::kernelc
