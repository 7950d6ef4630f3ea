/// \file
/// A file that replaces another all at once, or not at all.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "IO/Descriptor.h"

namespace streamexecutor::detail {

/// Where the file system allows, the new file has no name until it is complete,
/// so that even a crash leaves nothing behind.
class AtomicFile {
public:
  /// Follows symbolic links. The new file gets the permissions of the old one
  /// and, as far as the process may give it away, its owner.
  static Expected<std::unique_ptr<AtomicFile>> create(const std::string &Path);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  Error write(std::uint64_t Offset, std::string_view Bytes);
  /// Puts the contents on the disk, then in the old file's place.
  Error commit();

private:
  explicit AtomicFile(std::string Target);

  Error open(mode_t Mode);
  Error inheritAccess(const struct stat &Old);
  std::string getProcPath() const;

  std::string Target;
  /// Ends with a slash.
  std::string Folder;
  Descriptor File;
  /// Empty while the file has no name.
  std::string TemporaryPath;
  std::uint64_t FlushedBytes = 0;
};

} // namespace streamexecutor::detail
