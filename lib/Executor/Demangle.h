/// \file
/// The names of kernels.

#pragma once

#include <string>

namespace streamexecutor::detail {

/// The name as the source spells it; `Name` itself if that is not mangled.
std::string demangle(const std::string &Name);

} // namespace streamexecutor::detail
