/// \file
/// What `se-kernelc --show` prints.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "Options.h"
#include "Program.h"
#include "llvm/Support/Error.h"

namespace streamexecutor::kernelc {

enum class View : std::uint8_t { IR, PTX, SASS, Resources };

/// From "ir", "ptx", "sass" or "resources".
std::optional<View> parseView(std::string_view Name);

/// A view of the kernel that has this name, in the source or in the generated
/// header; or of every kernel, if the name is empty. It is for the newest of
/// the architectures.
llvm::Expected<std::string> show(const Options &Asked, const Program &Source,
                                 View Wanted, const std::string &KernelName);

} // namespace streamexecutor::kernelc
