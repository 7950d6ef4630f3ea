/// \file
/// Keeps the CUDA toolkit's headers, which Clang cannot compile, away from it.

#pragma once

#include <string>
#include <vector>

#include "Options.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace streamexecutor::kernelc {

/// Judges by the name as an #include gives it.
bool looksLikeToolkitHeader(llvm::StringRef Name);

/// The real file system without those headers, for a toolkit that shares a
/// folder with others, such as /usr/include, or that the user names with -I.
/// Unless `HideAll`, only those go that the prelude stands in for.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>
hideToolkitHeaders(const std::string &PreludeFolder, bool HideAll);

/// Where nvcc finds the toolkit's headers for this source, apart from the
/// system's folders; nothing without nvcc. An error holds its diagnostics.
llvm::Expected<std::vector<std::string>>
findToolkitFolders(const Options &Asked);

} // namespace streamexecutor::kernelc
