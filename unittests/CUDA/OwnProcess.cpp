#include "OwnProcess.h"

#include <cstdlib>
#include <iostream>

#include "gtest/gtest.h"

namespace streamexecutor::test {
namespace {

[[noreturn]] void runAndExit(const std::function<void()> &Body) {
  bool Finished = false;
  try {
    Body();
    Finished = true;
  } catch (const std::exception &Escaped) {
    std::cerr << Escaped.what() << '\n';
  }
  // GoogleTest prints nothing here, but the parent shows standard error.
  const testing::TestResult &Result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int I = 0; I < Result.total_part_count(); ++I)
    std::cerr << Result.GetTestPartResult(I);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): how the exit goes is under test.
  std::exit(Finished && !Result.Failed() ? EXIT_SUCCESS : EXIT_FAILURE);
}

} // namespace

void runInOwnProcess(const std::function<void()> &Body) {
  EXPECT_EXIT(runAndExit(Body), testing::ExitedWithCode(EXIT_SUCCESS), "");
}

} // namespace streamexecutor::test
