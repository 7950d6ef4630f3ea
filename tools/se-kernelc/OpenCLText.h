/// \file
/// Makes OpenCL C text that needs no other file and no option.

#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "Options.h"

namespace streamexecutor::kernelc {

/// The files that Clang included, by the including file's real path and the
/// directive's offset in it.
using IncludeMap = std::map<std::pair<std::string, unsigned>, std::string>;

/// Puts the definitions and included files in place. Conditions are left for
/// the device's compiler, so files in branches that Clang skipped are put in
/// too, and added to `Dependencies`.
std::string makeSelfContained(const Options &Asked, const IncludeMap &Included,
                              std::vector<std::string> &Dependencies);

} // namespace streamexecutor::kernelc
