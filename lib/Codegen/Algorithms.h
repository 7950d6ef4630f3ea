/// \file
/// Generates the kernel for a scheduled region.

#pragma once

#include <string>
#include <vector>

#include "Codegen/IR.h"
#include "Codegen/Region.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

/// The kernel takes a buffer for each port that is memory, then the buffer of
/// split states once for each of their parts, then the words.
struct GeneratedKernel {
  ir::Function Function;
  std::vector<WordSource> Words;
  std::size_t StateParts = 0;
};

GeneratedKernel generateKernel(const KernelStructure &Structure,
                               const CodeTarget &Target);

/// Whether Transpose passes this port through its tile.
bool isStaged(const KernelStructure &Structure, const Port &P);

class RegionEmitter;

void emitMap(RegionEmitter &Emitter);
/// A map whose atomic scatter goes through bins that each group has to itself.
void emitTally(RegionEmitter &Emitter);
void emitScan(RegionEmitter &Emitter);
void emitTranspose(RegionEmitter &Emitter);
// These give the number of state parts.
std::size_t emitReduce(RegionEmitter &Emitter);
std::size_t emitColumnSums(RegionEmitter &Emitter);

} // namespace streamexecutor::detail
