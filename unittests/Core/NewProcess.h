/// \file
/// For tests of what the library decides once in a process.

#pragma once

#include <cstdlib>

#include <unistd.h>

#include "TestSupport.h"

namespace streamexecutor::test {

/// Runs `Body` in a new process that has the variable set. Call it before the
/// test uses the library. Failed checks fail the test, and so does a hang.
template <typename Fn>
void runWithSetting(const char *Name, const char *Value, Fn Body) {
  auto Run = [&] {
    alarm(60);
    setenv(Name, Value, 1);
    Body();
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "") << Name << '=' << Value;
}

} // namespace streamexecutor::test
