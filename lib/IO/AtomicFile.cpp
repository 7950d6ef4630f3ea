#include "IO/AtomicFile.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <atomic>
#include <climits>
#include <cstdio>

#include "absl/functional/function_ref.h"

namespace streamexecutor::detail {
namespace {

std::string getFolder(const std::string &Path) {
  std::size_t Slash = Path.rfind('/');
  return Slash == std::string::npos ? "./" : Path.substr(0, Slash + 1);
}

/// Unlike realpath, this accepts a link to a file that does not exist yet.
Expected<std::string> followLinks(std::string Path) {
  constexpr int MaxLinks = 40;
  for (int Links = 0; Links < MaxLinks; ++Links) {
    std::string Next(PATH_MAX, '\0');
    ssize_t Length = readlink(Path.c_str(), Next.data(), Next.size());
    if (Length < 0)
      return Path;
    Next.resize(Length);
    Path = Next.starts_with('/') ? Next : getFolder(Path) + Next;
  }
  return makeSystemError(ELOOP);
}

/// Tries hidden names in the folder until `Claim` finds one that is not taken.
Expected<std::string> claimName(const std::string &Folder,
                                absl::FunctionRef<bool(const char *)> Claim) {
  static std::atomic<std::uint64_t> Serial{0};
  while (true) {
    std::string Path = concat(Folder, ".saving-", getpid(), "-", Serial++);
    if (Claim(Path.c_str()))
      return Path;
    if (errno != EEXIST)
      return makeSystemError();
  }
}

} // namespace

AtomicFile::AtomicFile(std::string Target)
    : Target(std::move(Target)), Folder(getFolder(this->Target)) {}

AtomicFile::~AtomicFile() {
  if (!TemporaryPath.empty())
    unlink(TemporaryPath.c_str());
}

Expected<std::unique_ptr<AtomicFile>>
AtomicFile::create(const std::string &Path) {
  SE_TRY(checkPath(Path));
  struct stat Old = {};
  bool Exists = stat(Path.c_str(), &Old) == 0;
  if (!Exists && errno != ENOENT)
    return makeSystemError();
  if (Exists) {
    SE_TRY(checkRegularFile(Old));
    // Renaming would replace even a file that is protected from writing.
    if (faccessat(AT_FDCWD, Path.c_str(), W_OK, AT_EACCESS) != 0)
      return makeSystemError();
  }
  SE_TRY_ASSIGN(std::string Target, followLinks(Path));
  std::unique_ptr<AtomicFile> Made(new AtomicFile(std::move(Target)));
  SE_TRY(withContext(concat("cannot make a file in \"", Made->Folder, "\""),
                     Made->open(Exists ? 0600 : 0666)));
  if (Exists)
    SE_TRY(Made->inheritAccess(Old));
  return Made;
}

std::string AtomicFile::getProcPath() const {
  return concat("/proc/self/fd/", File.get());
}

Error AtomicFile::open(mode_t Mode) {
  constexpr int Flags = O_WRONLY | O_CLOEXEC;
  File = Descriptor(::open(Folder.c_str(), Flags | O_TMPFILE, Mode));
  // Only through /proc can such a file be given a name.
  if (File.isOpen() && access(getProcPath().c_str(), F_OK) == 0)
    return Error::success();
  File = Descriptor();
  SE_TRY_ASSIGN(TemporaryPath, claimName(Folder, [&](const char *Path) {
                  File =
                      Descriptor(::open(Path, Flags | O_CREAT | O_EXCL, Mode));
                  return File.isOpen();
                }));
  return Error::success();
}

Error AtomicFile::inheritAccess(const struct stat &Old) {
  mode_t Mode = Old.st_mode & 0777;
  // Another group must not get the old one's rights.
  if (fchown(File.get(), Old.st_uid, Old.st_gid) != 0 &&
      fchown(File.get(), -1, Old.st_gid) != 0)
    Mode &= ~S_IRWXG | (Mode << 3);

  constexpr const char *AccessList = "system.posix_acl_access";
  std::string List(XATTR_SIZE_MAX, '\0');
  ssize_t Length =
      getxattr(Target.c_str(), AccessList, List.data(), List.size());
  if (Length <= 0)
    fremovexattr(File.get(), AccessList);
  else if (fsetxattr(File.get(), AccessList, List.data(), Length, 0) != 0)
    return withContext("cannot keep its access list", makeSystemError());

  // Some file systems have no permissions to keep.
  if (fchmod(File.get(), Mode) != 0 && errno != EPERM && errno != ENOTSUP)
    return makeSystemError();
  return Error::success();
}

Error AtomicFile::write(std::uint64_t Offset, std::string_view Bytes) {
  while (!Bytes.empty()) {
    ssize_t Count = TEMP_FAILURE_RETRY(pwrite(
        File.get(), Bytes.data(), Bytes.size(), static_cast<off_t>(Offset)));
    if (Count < 0)
      return makeSystemError();
    Bytes.remove_prefix(Count);
    Offset += Count;
  }
  // Sets the disk to work now, not in commit, which reports its errors.
  constexpr std::uint64_t FlushInterval = 8 << 20;
  if (Offset >= FlushedBytes + FlushInterval) {
    sync_file_range(File.get(), static_cast<off_t>(FlushedBytes),
                    static_cast<off_t>(Offset - FlushedBytes),
                    SYNC_FILE_RANGE_WRITE);
    FlushedBytes = Offset;
  }
  return Error::success();
}

Error AtomicFile::commit() {
  if (TEMP_FAILURE_RETRY(fsync(File.get())) != 0)
    return makeSystemError();
  if (TemporaryPath.empty()) {
    std::string Unnamed = getProcPath();
    SE_TRY_ASSIGN(TemporaryPath, claimName(Folder, [&](const char *Path) {
                    return linkat(AT_FDCWD, Unnamed.c_str(), AT_FDCWD, Path,
                                  AT_SYMLINK_FOLLOW) == 0;
                  }));
  }
  if (std::rename(TemporaryPath.c_str(), Target.c_str()) != 0)
    return makeSystemError();
  TemporaryPath.clear();

  // Not every folder can be opened, nor every file system flush one.
  Descriptor Parent(::open(Folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (Parent.isOpen() && TEMP_FAILURE_RETRY(fsync(Parent.get())) != 0 &&
      errno != EINVAL && errno != ENOTSUP)
    return withContext("the new file is in place, but may not survive a crash",
                       makeSystemError());
  return Error::success();
}

} // namespace streamexecutor::detail
