#include "Support/Files.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <new>
#include <string_view>
#include <system_error>

#include "Support/Errors.h"
#include "absl/cleanup/cleanup.h"

namespace streamexecutor::detail {
namespace {

Error describeErrno() {
  const int Number = errno;
  return {absl::ErrnoToStatusCode(Number),
          std::generic_category().message(Number)};
}

Error readInto(const std::string &Path, std::string &Bytes) {
  if (Path.find('\0') != std::string::npos)
    return invalidArgument("the path holds a null character");
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return describeErrno();
  const absl::Cleanup Closer = [File] { close(File); };

  struct stat Facts = {};
  if (fstat(File, &Facts) != 0)
    return describeErrno();
  if (!S_ISREG(Facts.st_mode))
    return invalidArgument(S_ISDIR(Facts.st_mode) ? "it is a folder"
                                                  : "it is not a regular file");

  // The size is only a hint: files under /proc report none.
  Bytes.reserve(Facts.st_size);
  std::array<char, 16384> Chunk;
  while (ssize_t Count = read(File, Chunk.data(), Chunk.size())) {
    if (Count > 0)
      Bytes.append(Chunk.data(), Count);
    else if (errno != EINTR)
      return describeErrno();
  }
  return Error::success();
}

/// `Bytes` starts with a byte-order mark, which iconv follows and drops.
Expected<std::string> convertUTF16(std::string Bytes) {
  iconv_t Converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(Converter) == -1)
    return unsupported("this system cannot convert UTF-16; save it as UTF-8");
  const absl::Cleanup Closer = [Converter] { iconv_close(Converter); };

  // Two bytes of UTF-16 never become more than three of UTF-8.
  std::string Text(Bytes.size() / 2 * 3, '\0');
  char *In = Bytes.data();
  char *Out = Text.data();
  std::size_t InLeft = Bytes.size();
  std::size_t OutLeft = Text.size();
  iconv(Converter, &In, &InLeft, &Out, &OutLeft);
  if (InLeft != 0)
    return invalidArgument("its UTF-16 text is broken at byte ",
                           Bytes.size() - InLeft, "; save it as UTF-8");
  Text.resize(Text.size() - OutLeft);
  return Text;
}

Error cannotRead(const std::string &Path, const Error &Cause) {
  return withContext(concat("cannot read \"", Path, "\""), Cause);
}

} // namespace

Expected<std::string> readFile(const std::string &Path) {
  try {
    std::string Bytes;
    if (Error Failure = readInto(Path, Bytes))
      return cannotRead(Path, Failure);
    return Bytes;
  } catch (const std::bad_alloc &) {
    return cannotRead(Path, outOfMemory("it does not fit in memory"));
  }
}

Expected<std::string> readSourceFile(const std::string &Path) {
  constexpr std::string_view UTF8Mark = "\xEF\xBB\xBF";
  SE_TRY_ASSIGN(std::string Bytes, readFile(Path));
  if (Bytes.starts_with(UTF8Mark))
    return Bytes.substr(UTF8Mark.size());
  if (!Bytes.starts_with("\xFF\xFE") && !Bytes.starts_with("\xFE\xFF"))
    return Bytes;
  if (Bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4)))
    return cannotRead(Path, invalidArgument("it is UTF-32; save it as UTF-8"));
  Expected<std::string> Text = convertUTF16(std::move(Bytes));
  if (!Text)
    return cannotRead(Path, Text.takeError());
  return Text;
}

} // namespace streamexecutor::detail
