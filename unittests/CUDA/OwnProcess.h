/// \file
/// For tests of what a process can do only once, or cannot recover from.

#pragma once

#include <functional>

namespace streamexecutor::test {

/// Starts the test program anew, runs the current test up to this call, runs
/// `Body` and exits normally. Fails if `Body` does, or if the exit is unclean.
void runInOwnProcess(const std::function<void()> &Body);

} // namespace streamexecutor::test
