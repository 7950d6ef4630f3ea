/// \file
/// Messages to standard error, filtered by `SE_LOG`.

#pragma once

#include <string_view>

#include "Support/Errors.h"
#include "Support/Settings.h"

namespace streamexecutor::detail {

bool isLogging(LogLevel Level);

/// Writes one whole line, whatever other threads write.
void writeLogLine(LogLevel Level, std::string_view Message);

/// Formats nothing unless the level is on.
template <typename... Pieces>
void logMessage(LogLevel Level, const Pieces &...Parts) {
  if (isLogging(Level)) [[unlikely]]
    writeLogLine(Level, concat(Parts...));
}

} // namespace streamexecutor::detail
