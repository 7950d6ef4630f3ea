#include "Support/Log.h"

#include <cstdio>
#include <string>

namespace streamexecutor::detail {
namespace {

const char *getLevelName(LogLevel Level) {
  switch (Level) {
  case LogLevel::Warning:
    return "warning";
  case LogLevel::Info:
    return "info";
  case LogLevel::Debug:
    return "debug";
  default:
    return "error";
  }
}

} // namespace

bool isLogging(LogLevel Level) {
  // Read once, since hot paths ask. checkSettings reports a bad value.
  static const LogLevel Threshold = [] {
    Expected<LogLevel> Setting = getLogLevelSetting();
    return Setting ? *Setting : LogLevel::Warning;
  }();
  return Level != LogLevel::Off && Level <= Threshold;
}

void writeLogLine(LogLevel Level, std::string_view Message) {
  const std::string Line =
      concat("StreamExecutor ", getLevelName(Level), ": ", Message, "\n");
  std::fwrite(Line.data(), 1, Line.size(), stderr);
}

} // namespace streamexecutor::detail
