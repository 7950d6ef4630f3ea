#include "IO/InputFile.h"

#include <fcntl.h>

namespace streamexecutor::detail {

Expected<InputFile> InputFile::open(const std::string &Path) {
  SE_TRY(checkPath(Path));
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  Descriptor File(::open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat Facts = {};
  if (!File.isOpen() || fstat(File.get(), &Facts) != 0)
    return makeSystemError();
  SE_TRY(checkRegularFile(Facts));
  return InputFile(std::move(File), Facts.st_size);
}

Error InputFile::read(std::uint64_t Offset, std::span<std::byte> Into) {
  while (!Into.empty()) {
    ssize_t Count = TEMP_FAILURE_RETRY(pread(
        File.get(), Into.data(), Into.size(), static_cast<off_t>(Offset)));
    if (Count < 0)
      return makeSystemError();
    if (Count == 0)
      return invalidArgument("it was truncated while it was being read");
    Into = Into.subspan(Count);
    Offset += Count;
  }
  return Error::success();
}

} // namespace streamexecutor::detail
