/// \file
/// What the files that add new kinds of node share.

#pragma once

#include "Array/Context.h"

namespace streamexecutor::detail {

struct NodeRecipe {
  Node::Kind What;
  std::uint8_t Op;
  Shape Extents;
  DType Type;
};

/// A node whose edges are the inputs, at least one an array, with the shapes
/// that they have. `Complete` runs under the lock, before the node is listed.
Array makePending(
    std::string_view Operation, const NodeRecipe &Recipe,
    std::span<Input> Inputs,
    absl::FunctionRef<void(Node &)> Complete = [](Node & /*Made*/) {});

/// What `Combine` gives for two stand-ins of the source's type, once checked.
Array traceOperation(std::string_view Operation,
                     absl::FunctionRef<Array(Array, Array)> Combine,
                     const Input &Source);

/// As in Check.h. The lock is let go while waiting.
Error awaitChecks(GraphLock &Graph, Node &Stored);

} // namespace streamexecutor::detail
