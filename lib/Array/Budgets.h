/// \file
/// Keeps pending work bounded, by evaluating some as the program goes.

#pragma once

#include "Array/Context.h"

namespace streamexecutor::detail {

/// Call after adding `Newest`. Where an evaluation fails, its nodes stay
/// pending, and the error comes again when they are asked for.
void enforceBudgets(GraphLock &Graph, Node &Newest);

} // namespace streamexecutor::detail
