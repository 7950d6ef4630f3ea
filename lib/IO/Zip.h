/// \file
/// Zip archives, without the library's header.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "IO/AtomicFile.h"
#include "IO/InputFile.h"
#include "IO/NpyWriter.h"

namespace streamexecutor::detail {

class ZipReader {
public:
  static Expected<std::unique_ptr<ZipReader>> open(InputFile File);
  virtual ~ZipReader() = default;

  /// In the archive's order.
  virtual const std::vector<std::string> &getNames() const = 0;
  /// The result must not outlive this reader.
  virtual Expected<std::unique_ptr<ByteSource>>
  openEntry(std::size_t Index) = 0;
};

struct NewZipEntry {
  std::string Name;
  NpyWriter Contents;
};

/// Leaves the file to be committed.
Error writeZip(AtomicFile &File, std::span<NewZipEntry> Entries,
               bool IsCompressed);

} // namespace streamexecutor::detail
