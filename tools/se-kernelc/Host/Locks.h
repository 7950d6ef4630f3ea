/// \file
/// Finds where a thread may hold a lock. If it gave way to another thread of
/// its block there, that one might spin on the lock for ever.

#pragma once

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class DominatorTree;
class Instruction;
class LoopInfo;
} // namespace llvm

namespace streamexecutor::kernelc::host {

using InstructionSet = llvm::SmallPtrSet<const llvm::Instruction *, 32>;

/// Whether this is a volatile store that other threads could see.
bool isVisibleVolatileStore(const llvm::Instruction &I);

/// What a thread can reach after it spins on an address, up to and including
/// its next write of that address or a barrier. Loops must be simplified.
InstructionSet findCriticalSections(const llvm::LoopInfo &Loops,
                                    const llvm::DominatorTree &Tree);

} // namespace streamexecutor::kernelc::host
