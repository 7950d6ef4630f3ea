/// \file
/// Whole-file reading.

#pragma once

#include <string>

#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

/// The bytes of a regular file, or an error that names it and the cause.
Expected<std::string> readFile(const std::string &Path);

/// The same, less a UTF-8 byte-order mark. UTF-16 is converted to UTF-8.
/// Content that starts with no such mark, binary included, is unchanged.
Expected<std::string> readSourceFile(const std::string &Path);

} // namespace streamexecutor::detail
