/// \file
/// Changing storage without changing what pending expressions will give.

#pragma once

#include "Array/Context.h"

namespace streamexecutor::detail {

/// Stores `Storage`. Then evaluates the named expressions that read it, or
/// gives them a snapshot, whichever takes fewer bytes.
Error prepareToWrite(GraphLock &Graph, Node &Storage);

/// Leaves no named expression reading memory that can change unseen.
Error settleExternalReaders(GraphLock &Graph);

} // namespace streamexecutor::detail
