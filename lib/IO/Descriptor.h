/// \file
/// An open file, and the system's errors.

#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "Support/Errors.h"

namespace streamexecutor::detail {

/// Owns a file descriptor, or a negative number.
class Descriptor {
public:
  explicit Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept : Number(Other.release()) {}
  Descriptor &operator=(Descriptor Other) noexcept {
    std::swap(Number, Other.Number);
    return *this;
  }
  ~Descriptor() {
    if (isOpen())
      close(Number);
  }

  bool isOpen() const { return Number >= 0; }
  int get() const { return Number; }
  int release() { return std::exchange(Number, -1); }

private:
  int Number;
};

inline Error makeSystemError(int Number = errno) {
  return {absl::ErrnoToStatusCode(Number),
          std::generic_category().message(Number)};
}

/// The system would ignore what follows a null character.
inline Error checkPath(const std::string &Path) {
  if (Path.empty())
    return invalidArgument("the path is empty");
  if (Path.find('\0') != std::string::npos)
    return invalidArgument("the path holds a null character");
  return Error::success();
}

inline Error checkRegularFile(const struct stat &Facts) {
  if (S_ISREG(Facts.st_mode))
    return Error::success();
  return invalidArgument(S_ISDIR(Facts.st_mode) ? "it is a folder"
                                                : "it is not a regular file");
}

/// How the errors of a function on a file start: `load of "x.npy"`.
inline std::string describeUse(std::string_view Function,
                               const std::string &Path) {
  return concat(Function, " of \"", Path, "\"");
}

} // namespace streamexecutor::detail
