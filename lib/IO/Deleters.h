/// \file
/// Calls the deleters of imported tensors.

#pragma once

#include <functional>

namespace streamexecutor::detail {

/// Runs `Deleter` soon, on a thread that holds none of the library's locks: it
/// may drop an array, or wait for a lock of its own, such as Python's.
void scheduleDeleter(std::function<void()> Deleter);

/// Makes the process's exit wait for the deleters that are scheduled by then.
void awaitDeletersAtExit();

} // namespace streamexecutor::detail
