/// \file
/// The C++ that se-kernelc generates.

#pragma once

#include <string>

#include "CUDABackend.h"
#include "HostBackend.h"
#include "Options.h"
#include "Program.h"

namespace streamexecutor::kernelc {

/// "a.se", for a.cu.
std::string getOutputStem(const Options &Asked);

/// The text of a.se.h.
std::string writeHeader(const Options &Asked, const Program &Source);

/// The text of a.se.cpp.
std::string writeDefinitions(const Options &Asked, const Program &Source,
                             const CUDACode &CUDA, const HostCode &Host);

/// A start for C symbols that only a source with the same loaders shares.
std::string getSymbolPrefix(const Options &Asked, const Program &Source);

} // namespace streamexecutor::kernelc
