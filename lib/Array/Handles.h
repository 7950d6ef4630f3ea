/// \file
/// Between Array handles and nodes.

#pragma once

#include "Array/Node.h"
#include "Executor/Process.h"

namespace streamexecutor::detail {

/// Takes over the handle that a new node starts with.
inline Array adopt(Node *Made) {
  Array Result;
  ArrayAccess::getBase(Result) = Made;
  return Result;
}

/// Success means that the array has a node, whose context can be locked.
inline Error checkOperand(const Array &A) {
  const Node *Base = ArrayAccess::getBase(A);
  if (!Base || Base->HasFailure.load(std::memory_order_acquire)) [[unlikely]]
    if (Error E = A.getStatus())
      return E;
  return checkRunning();
}

} // namespace streamexecutor::detail
