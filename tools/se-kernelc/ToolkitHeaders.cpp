#include "ToolkitHeaders.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace vfs = llvm::vfs;

class FileSystemWithoutToolkit : public vfs::ProxyFileSystem {
public:
  explicit FileSystemWithoutToolkit(std::string Prelude)
      : ProxyFileSystem(vfs::getRealFileSystem()), Prelude(std::move(Prelude)) {
  }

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
      if ((looksLikeToolkitHeader(Name) || Name.starts_with("cccl/") ||
           fs::exists(Prelude + "/" + Name)) &&
          fs::exists(Folder + "/cuda_runtime.h"))
        return true;
    }
    return false;
  }

  std::string Prelude;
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
hideToolkitHeaders(const std::string &PreludeFolder) {
  return llvm::makeIntrusiveRefCnt<FileSystemWithoutToolkit>(PreludeFolder);
}

} // namespace streamexecutor::kernelc
