/// \file
/// The interface through which a device compiles its users' source.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/Program.h"

namespace streamexecutor::detail {

struct SourceJob {
  /// For diagnostics. Quoted includes are looked for in its folder.
  std::string FileName;
  std::string Text;
  CompileOptions Options;
};

/// What a compilation gives, and what the caches keep.
struct CompiledSource {
  std::string Binary;
  /// Empty if the device has none.
  std::string PTX;
  std::string Log;
  /// What the assembler said about each kernel, in its own words.
  std::string Statistics;
  /// The symbol of each kernel, by the names known for it. A name that several
  /// kernels share has an empty one.
  std::map<std::string, std::string> Symbols;
};

/// A device's KernelCompiler may be one of these too. Thread-safe.
class SourceCompiler {
public:
  virtual ~SourceCompiler() = default;

  virtual SourceLanguage getLanguage() const = 0;

  /// Makes a job ready for the other methods, by adding the headers that come
  /// with the library or by putting includes in their place.
  virtual Error prepare(SourceJob &Job) = 0;
  /// All but the job and its includes that decides the result.
  virtual Expected<std::string> getSourceIdentity() = 0;
  /// An error holds the compiler's log.
  virtual Expected<CompiledSource> compileSource(const SourceJob &Job) = 0;
  /// Checks the kernel against the signature, which outlives it.
  virtual Expected<std::unique_ptr<PlatformKernel>>
  loadSource(const SourceJob &Job, const CompiledSource &Code,
             const std::string &Symbol,
             std::span<const KernelParameter> Signature) = 0;

  virtual Expected<std::string> disassemble(const CompiledSource &Code,
                                            const std::string &Symbol) = 0;
  virtual Expected<KernelResources> getResources(const CompiledSource &Code,
                                                 const std::string &Symbol) = 0;
};

} // namespace streamexecutor::detail
