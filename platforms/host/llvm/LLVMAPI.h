/// \file
/// The symbol table of LLVM's C API.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "streamexecutor/Error.h"

/// Each function, less its "LLVM". All are alike in versions 16 to 22.
#define SE_LLVM_FUNCTIONS(X)                                                   \
  X(ContextCreate)                                                             \
  X(ContextDispose)                                                            \
  X(CreateMemoryBufferWithMemoryRangeCopy)                                     \
  X(CreatePassBuilderOptions)                                                  \
  X(CreateTargetDataLayout)                                                    \
  X(CreateTargetMachine)                                                       \
  X(DisposeErrorMessage)                                                       \
  X(DisposeMemoryBuffer)                                                       \
  X(DisposeMessage)                                                            \
  X(DisposePassBuilderOptions)                                                 \
  X(DisposeTargetData)                                                         \
  X(DisposeTargetMachine)                                                      \
  X(GetBufferSize)                                                             \
  X(GetBufferStart)                                                            \
  X(GetDefaultTargetTriple)                                                    \
  X(GetErrorMessage)                                                           \
  X(GetHostCPUFeatures)                                                        \
  X(GetHostCPUName)                                                            \
  X(GetTargetFromTriple)                                                       \
  X(GetVersion)                                                                \
  X(OrcCreateDynamicLibrarySearchGeneratorForPath)                             \
  X(OrcCreateLLJIT)                                                            \
  X(OrcCreateLLJITBuilder)                                                     \
  X(OrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager)                 \
  X(OrcDisposeLLJIT)                                                           \
  X(OrcJITDylibAddGenerator)                                                   \
  X(OrcLLJITAddObjectFile)                                                     \
  X(OrcLLJITBuilderSetObjectLinkingLayerCreator)                               \
  X(OrcLLJITGetMainJITDylib)                                                   \
  X(OrcLLJITLookup)                                                            \
  X(ParseIRInContext)                                                          \
  X(RunPasses)                                                                 \
  X(SetModuleDataLayout)                                                       \
  X(SetTarget)                                                                 \
  X(TargetMachineEmitToMemoryBuffer)                                           \
  X(VerifyModule)

namespace streamexecutor::detail {

/// A loaded libLLVM whose code generator for this processor is ready.
struct LLVMAPI {
#define SE_DECLARE_FUNCTION(Name) decltype(&LLVM##Name) Name = nullptr;
  SE_LLVM_FUNCTIONS(SE_DECLARE_FUNCTION)
#undef SE_DECLARE_FUNCTION

  unsigned MajorVersion = 0;
  /// Such as "19.1.7".
  std::string Version;

  /// Copies and frees a string that LLVM allocated; null gives an empty one.
  std::string take(char *Message) const;
  /// Consumes `Outcome`. A failure is described as one of `Action`.
  Error check(LLVMErrorRef Outcome, std::string_view Action) const;
  LLVMMemoryBufferRef copyToBuffer(const std::string &Bytes) const;
};

/// Whether to link with RuntimeDyld. The default linker of LLVM 17 and 18 looks
/// for parts of libLLVM among the process's global symbols, where a library
/// opened at run time is not.
inline bool usesOlderLinker(const LLVMAPI &LLVM) {
  return LLVM.MajorVersion <= 18;
}

/// The process's libLLVM, or why it has none. Loads it on the first call.
Expected<const LLVMAPI *> getLLVM();

/// Owns a handle that `Dispose` frees.
template <typename Handle> auto own(Handle Object, void (*Dispose)(Handle)) {
  return std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>(
      Object, Dispose);
}

} // namespace streamexecutor::detail
