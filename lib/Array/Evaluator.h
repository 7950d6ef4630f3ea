/// \file
/// Turns pending nodes into launches.

#pragma once

#include <span>
#include <string>

#include "Array/Context.h"

namespace streamexecutor::detail {

/// Stores these nodes, which the caller keeps alive. On failure, those that are
/// not stored stay pending. The lock is let go while a kernel is compiled.
Error evaluate(GraphLock &Graph, std::span<Node *const> Nodes,
               bool StoresDeep = false);

inline Error evaluate(GraphLock &Graph, Node &N, bool StoresDeep = false) {
  Node *Only = &N;
  return evaluate(Graph, {&Only, 1}, StoresDeep);
}

/// Enqueues the write, and gives true; or gives false, having written nothing,
/// if the source would have to go through a temporary.
Expected<bool> tryWrite(GraphLock &Graph, const WriteRequest &Write);

/// What evaluating `N` would do.
Expected<std::string> describeEvaluation(GraphLock &Graph, Node &N);

} // namespace streamexecutor::detail
