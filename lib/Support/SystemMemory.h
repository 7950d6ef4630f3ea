/// \file
/// How much memory the host has.

#pragma once

#include <cstddef>

namespace streamexecutor::detail {

/// Physical memory, or the control group's limit if that is lower.
std::size_t getUsableMemoryBytes();

} // namespace streamexecutor::detail
