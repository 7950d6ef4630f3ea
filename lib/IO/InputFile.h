/// \file
/// A regular file that is open for reading.

#pragma once

#include "IO/ByteSource.h"
#include "IO/Descriptor.h"

namespace streamexecutor::detail {

class InputFile final : public ByteSource {
public:
  static Expected<InputFile> open(const std::string &Path);

  std::uint64_t getSize() const override { return Size; }
  bool isRandomAccess() const override { return true; }
  Error read(std::uint64_t Offset, std::span<std::byte> Into) override;

  Descriptor &getDescriptor() { return File; }

private:
  InputFile(Descriptor File, std::uint64_t Size)
      : File(std::move(File)), Size(Size) {}

  Descriptor File;
  std::uint64_t Size;
};

} // namespace streamexecutor::detail
