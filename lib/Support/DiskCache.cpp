#include "Support/DiskCache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <tuple>
#include <vector>

#include "Support/Files.h"
#include "Support/Log.h"
#include "Support/Settings.h"

namespace streamexecutor::detail {
namespace {

/// In the names of entries and of unfinished files. No other file is deleted.
constexpr std::string_view Extension = ".se-cache";
constexpr std::size_t HashLength = 16;

/// FNV-1a, which unlike absl::Hash is the same in every process.
std::uint64_t hash(std::string_view Bytes) {
  std::uint64_t State = 0xCBF29CE484222325;
  for (char Byte : Bytes)
    State = (State ^ static_cast<unsigned char>(Byte)) * 0x100000001B3;
  return State ^ State >> 32;
}

std::string formatHash(std::string_view Bytes) {
  return concat(absl::Hex(hash(Bytes), absl::kZeroPad16));
}

/// An entry is this, the value, and the value's hash. It holds the whole key,
/// so keys that share a file name are told apart.
std::string makeHeader(std::string_view Key) {
  return concat("StreamExecutor cache 1\n", Key.size(), "\n", Key);
}

Error describeErrno(const std::string &Path) {
  const int Number = errno;
  return unavailable(Path, ": ", std::generic_category().message(Number));
}

std::string getParent(const std::string &Path) {
  std::size_t Slash = Path.rfind('/');
  return Path.substr(0, Slash == std::string::npos ? 0 : Slash);
}

Error makeFolder(const std::string &Path) {
  if (Path.empty() || access(Path.c_str(), F_OK) == 0)
    return Error::success();
  SE_TRY(makeFolder(getParent(Path)));
  if (mkdir(Path.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return describeErrno(Path);
  return Error::success();
}

Error checkPrivate(const std::string &Folder) {
  struct stat Facts = {};
  if (stat(Folder.c_str(), &Facts) != 0)
    return describeErrno(Folder);
  if (Facts.st_uid != geteuid() || (Facts.st_mode & (S_IWGRP | S_IWOTH)))
    return unavailable("another user can write to ", Folder);
  return Error::success();
}

bool writeAll(int File, std::string_view Bytes) {
  while (!Bytes.empty()) {
    ssize_t Count = write(File, Bytes.data(), Bytes.size());
    if (Count >= 0)
      Bytes.remove_prefix(Count);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

/// Readers see the old file or the whole new one. A crash of the system may
/// still tear it, which the hash shows.
Error replaceFile(const std::string &Path, std::string_view Bytes) {
  std::string Unfinished = Path + ".XXXXXX";
  const int File = mkostemp(Unfinished.data(), O_CLOEXEC);
  if (File < 0)
    return describeErrno(Path);
  bool IsWritten = writeAll(File, Bytes);
  if (close(File) == 0 && IsWritten &&
      std::rename(Unfinished.c_str(), Path.c_str()) == 0)
    return Error::success();
  Error Failure = describeErrno(Path);
  unlink(Unfinished.c_str());
  return Failure;
}

/// Deletes the oldest entries until the rest take at most `Limit` bytes.
void shrink(const std::string &Shard, std::size_t Limit) {
  std::unique_ptr<DIR, int (*)(DIR *)> Listing(opendir(Shard.c_str()),
                                               closedir);
  if (!Listing)
    return;
  const int Folder = dirfd(Listing.get());
  std::vector<std::tuple<time_t, long, std::size_t, std::string>> Entries;
  std::size_t Total = 0;
  while (const dirent *Entry = readdir(Listing.get())) {
    std::string Name = Entry->d_name;
    struct stat Facts = {};
    if (Name.find(Extension) != HashLength ||
        fstatat(Folder, Name.c_str(), &Facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    Total += Facts.st_size;
    Entries.emplace_back(Facts.st_mtim.tv_sec, Facts.st_mtim.tv_nsec,
                         Facts.st_size, std::move(Name));
  }
  std::ranges::sort(Entries);
  for (const auto &[Seconds, Nanoseconds, Size, Name] : Entries) {
    if (Total <= Limit)
      break;
    unlinkat(Folder, Name.c_str(), 0);
    Total -= Size;
  }
}

} // namespace

DiskCache DiskCache::fromSettings() {
  std::string Root = getCacheDirectorySetting();
  return DiskCache(Root.empty() ? Root : Root + "/kernels");
}

std::string DiskCache::getPath(std::string_view Key) const {
  return concat(Folder, "/", absl::Hex(hash(Key) % ShardCount), "/",
                formatHash(Key), Extension);
}

std::optional<std::string> DiskCache::find(std::string_view Key) const {
  if (Folder.empty() || checkPrivate(Folder))
    return std::nullopt;
  std::string Path = getPath(Key);
  Expected<std::string> Content = readFile(Path);
  if (!Content)
    return std::nullopt;

  std::string Header = makeHeader(Key);
  if (Content->size() >= Header.size() + HashLength &&
      Content->starts_with(Header)) {
    std::string Value = Content->substr(
        Header.size(), Content->size() - Header.size() - HashLength);
    if (Content->ends_with(formatHash(Value))) {
      utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
      return Value;
    }
  }
  logMessage(LogLevel::Info, "ignoring the damaged cache entry ", Path);
  return std::nullopt;
}

void DiskCache::store(std::string_view Key, std::string_view Value) const {
  std::string Content = concat(makeHeader(Key), Value, formatHash(Value));
  std::size_t ShardBytes = MaxBytes / ShardCount;
  if (Folder.empty() || Content.size() > ShardBytes)
    return;
  auto Write = [&](const std::string &Path) {
    SE_TRY(makeFolder(Folder));
    SE_TRY(checkPrivate(Folder));
    SE_TRY(makeFolder(getParent(Path)));
    shrink(getParent(Path), ShardBytes - Content.size());
    return replaceFile(Path, Content);
  };
  if (Error Failure = Write(getPath(Key)))
    logMessage(LogLevel::Info,
               "cannot add to the disk cache: ", Failure.getMessage());
}

} // namespace streamexecutor::detail
