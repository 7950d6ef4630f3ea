/// \file
/// Keeps the CUDA toolkit's headers, which Clang cannot read, away from it.

#pragma once

#include <string>

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace streamexecutor::kernelc {

/// Judges by the name as an #include gives it.
bool looksLikeToolkitHeader(llvm::StringRef Name);

/// The real file system without those headers, for a toolkit that shares a
/// folder with others, such as /usr/include, or that the user names with -I.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>
hideToolkitHeaders(const std::string &PreludeFolder);

} // namespace streamexecutor::kernelc
