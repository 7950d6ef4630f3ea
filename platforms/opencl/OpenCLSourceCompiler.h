/// \file
/// Compiles the user's OpenCL C.

#pragma once

#include "Executor/SourceCompiler.h"
#include "opencl/OpenCLContext.h"

namespace streamexecutor::detail {

class OpenCLSourceCompiler : public SourceCompiler {
public:
  explicit OpenCLSourceCompiler(const OpenCLContext &Context)
      : Context(Context) {}

  SourceLanguage getLanguage() const override { return SourceLanguage::OpenCL; }
  /// Makes the text self-contained. Drivers agree on no way to quote options,
  /// and the caches of some overlook included files.
  Error prepare(SourceJob &Job) override;
  Expected<CompiledSource> compileSource(const SourceJob &Job) override;
  Expected<std::unique_ptr<PlatformKernel>>
  loadSource(const SourceJob &Job, const CompiledSource &Code,
             const std::string &Symbol,
             std::span<const KernelParameter> Signature) override;
  Expected<std::string> disassemble(const CompiledSource &Code,
                                    const std::string &Symbol) override;
  Expected<KernelResources> getResources(const CompiledSource &Code,
                                         const std::string &Symbol) override;

protected:
  const OpenCLContext &Context;
};

} // namespace streamexecutor::detail
