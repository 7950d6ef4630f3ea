/// \file
/// Follows a source's includes without running a preprocessor, so also those
/// that a condition leaves out.

#pragma once

#include <optional>
#include <string>

#include "Executor/SourceCompiler.h"

namespace streamexecutor::detail {

/// The name and content of every header and file that the job could include,
/// whatever order the compiler searches in. Nothing if that cannot be told, as
/// with `#include MACRO`.
std::optional<std::string> describeIncludes(const SourceJob &Job);

/// Puts the included files that start with a byte-order mark among the job's
/// headers, as plain UTF-8.
void decodeMarkedHeaders(SourceJob &Job);

/// The job's text, with each include that can be found put in its place.
/// Diagnostics keep their file and line.
Expected<std::string> expandIncludes(const SourceJob &Job);

} // namespace streamexecutor::detail
