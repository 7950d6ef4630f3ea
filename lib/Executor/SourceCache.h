/// \file
/// Compiled sources, kept in memory and on disk.

#pragma once

#include <memory>

#include "Executor/SourceCompiler.h"

namespace streamexecutor::detail {

using SharedCode = std::shared_ptr<const CompiledSource>;

/// Compiles a prepared job unless a cache has it. Threads that ask for the same
/// job at once share one compilation; no others wait.
Expected<SharedCode> findOrCompile(DeviceState &Device,
                                   SourceCompiler &Compiler,
                                   const SourceJob &Job);

} // namespace streamexecutor::detail
