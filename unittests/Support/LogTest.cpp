#include "Support/Log.h"

#include <cstdlib>

#include "TestSupport.h"

namespace streamexecutor::detail {
namespace {

/// The level is read once, so each case runs in a process of its own.
[[noreturn]] void logAtEveryLevel(const char *Setting) {
  setenv("SE_LOG", Setting, 1);
  logMessage(LogLevel::Off, "never");
  logMessage(LogLevel::Error, "a", 1);
  logMessage(LogLevel::Warning, "b%s");
  logMessage(LogLevel::Info, "c");
  logMessage(LogLevel::Debug, "d");
  std::_Exit(0);
}

void expectOutput(const char *Setting, const std::string &Output) {
  EXPECT_EXIT(logAtEveryLevel(Setting), testing::ExitedWithCode(0),
              testing::Eq(Output));
}

const std::string UpToWarnings = "StreamExecutor error: a1\n"
                                 "StreamExecutor warning: b%s\n";

TEST(Log, ShowsErrorsAndWarningsByDefault) { expectOutput("", UpToWarnings); }

TEST(Log, KeepsTheDefaultIfTheSettingIsBad) {
  expectOutput("loud", UpToWarnings);
}

TEST(Log, CanBeSilenced) { expectOutput("off", ""); }

TEST(Log, ShowsEverythingAtDebug) {
  expectOutput("debug", UpToWarnings + "StreamExecutor info: c\n"
                                       "StreamExecutor debug: d\n");
}

} // namespace
} // namespace streamexecutor::detail
