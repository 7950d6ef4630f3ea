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

/// An identifier made from all that decides the specs. It names their inline
/// namespace and starts their C symbols, so that a linker never takes one
/// source's kernel for another's of the same name.
std::string getFingerprint(const Options &Asked, const Program &Source,
                           const CUDACode &CUDA);

/// The text of a.se.h.
std::string writeHeader(const Options &Asked, const Program &Source,
                        const std::string &Fingerprint);

/// The text of a.se.cpp.
std::string writeDefinitions(const Options &Asked, const Program &Source,
                             const CUDACode &CUDA, const HostCode &Host,
                             const std::string &Fingerprint);

} // namespace streamexecutor::kernelc
