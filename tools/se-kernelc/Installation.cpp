#include "Installation.h"

#include <dlfcn.h>

#include "clang/Basic/Version.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

/// Sets `Found` to the first place that exists, with `Inside` after it.
llvm::Error find(std::string &Found, const std::vector<std::string> &Places,
                 const std::string &Inside, const std::string &Supplier) {
  for (const std::string &Place : Places) {
    llvm::SmallString<256> Real;
    if (fs::exists(Place + Inside) && !fs::real_path(Place, Real)) {
      Found = Real.str();
      return llvm::Error::success();
    }
  }
  return llvm::createStringError("cannot find " +
                                 llvm::join(Places, Inside + " or ") + Inside +
                                 "; install " + Supplier);
}

/// The folder of the Clang library that this process has loaded.
std::string getClangFolder() {
  Dl_info Library{};
  dladdr(reinterpret_cast<void *>(&clang::getClangFullVersion), &Library);
  return parent_path(Library.dli_fname ? Library.dli_fname : "").str();
}

} // namespace

llvm::Error findInstalledFiles(const char *ProgramName, Options &Asked) {
  std::string Own =
      parent_path(fs::getMainExecutable(ProgramName, nullptr)).str() + "/";
  std::string Clang = getClangFolder();
  if (llvm::Error E =
          find(Asked.IncludeFolders.emplace_back(),
               {Own + "se-include", Own + SE_BIN_TO_INCLUDE},
               "/streamexecutor/Kernel.h", "StreamExecutor's headers"))
    return E;
  if (llvm::Error E = find(
          Asked.ClangResourceFolder,
          {Clang + "/clang/19", Clang + "/../clang/19", SE_CLANG_RESOURCE_DIR},
          "/include/opencl-c-base.h", "libclang-common-19-dev"))
    return E;
  if (llvm::Error E = find(Asked.PreludeFolder,
                           {Own + "se-prelude", Own + SE_BIN_TO_PRELUDE},
                           "/se_cuda_prelude.h", "StreamExecutor again"))
    return E;
  std::string Libclc = "/clc/nvptx64--nvidiacl.bc";
  return find(
      Asked.LibclcPath,
      {SE_LIBCLC_PATH, Clang + "/.." + Libclc, Clang + "/../share" + Libclc},
      "", "libclc-19");
}

} // namespace streamexecutor::kernelc
