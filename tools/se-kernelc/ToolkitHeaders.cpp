#include "ToolkitHeaders.h"

#include "CUDA/Toolkit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace vfs = llvm::vfs;

class FileSystemWithoutToolkit : public vfs::ProxyFileSystem {
public:
  FileSystemWithoutToolkit(std::string Prelude, bool HideAll)
      : ProxyFileSystem(vfs::getRealFileSystem()), Prelude(std::move(Prelude)),
        HideAll(HideAll) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine &Path) override {
    if (isHidden(Path.str()))
      return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::status(Path);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>>
  openFileForRead(const llvm::Twine &Path) override {
    if (isHidden(Path.str()))
      return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::openFileForRead(Path);
  }

private:
  bool isHidden(StringRef Path) const {
    if (Path.starts_with(Prelude) || !fs::is_regular_file(Path))
      return false;
    using llvm::sys::path::parent_path;
    for (StringRef Folder = parent_path(Path); !Folder.empty();
         Folder = parent_path(Folder)) {
      StringRef Name = Path.substr(Folder.size()).ltrim('/');
      // CUDA 13 keeps CUB, Thrust and libcu++ in cccl/.
      bool IsToolkits =
          looksLikeToolkitHeader(Name) || Name.starts_with("cccl/");
      if (((HideAll && IsToolkits) || fs::exists(Prelude + "/" + Name)) &&
          fs::exists(Folder + "/cuda_runtime.h"))
        return true;
    }
    return false;
  }

  std::string Prelude;
  bool HideAll;
};

} // namespace

bool looksLikeToolkitHeader(StringRef Name) {
  for (StringRef Start :
       {"cooperative_groups", "crt/", "cub/", "cublas", "cuda.h", "cuda/",
        "cuda_", "cudnn", "cufft", "curand", "cusolver", "cusparse", "mma.h",
        "nv/", "nvfunctional", "nvrtc", "nvtx", "nvToolsExt", "thrust/"})
    if (Name.starts_with(Start))
      return true;
  return false;
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem>
hideToolkitHeaders(const std::string &PreludeFolder, bool HideAll) {
  return llvm::makeIntrusiveRefCnt<FileSystemWithoutToolkit>(PreludeFolder,
                                                             HideAll);
}

llvm::Expected<std::vector<std::string>>
findToolkitFolders(const Options &Asked) {
  llvm::Expected<std::unique_ptr<Toolkit>> Tools = Toolkit::find(Asked);
  if (!Tools)
    return Tools.takeError();
  std::vector<std::string> Read;
  if (*Tools) {
    llvm::Expected<std::vector<Architecture>> Named =
        getNamedArchitectures(Asked);
    if (!Named)
      return Named.takeError();
    Named->push_back({BaseArchitecture});
    if (llvm::Error E =
            (*Tools)->compile(Asked, {}, Named->front(), Read).takeError())
      return E;
  }
  for (StringRef Path : Read)
    if (Path.consume_back("/cuda_runtime.h"))
      return std::vector{Path.str(), Path.str() + "/cccl"};
  return std::vector<std::string>();
}

} // namespace streamexecutor::kernelc
