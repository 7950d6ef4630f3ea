/// \file
/// For a build that did not find libzip's header.

#include "IO/Zip.h"

namespace streamexecutor::detail {

static Error makeMissingZipError() {
  return unavailable("this build has no support for .npz files; install "
                     "libzip-dev and build it again");
}

Expected<std::unique_ptr<ZipReader>> ZipReader::open(InputFile /*File*/) {
  return makeMissingZipError();
}

Error writeZip(AtomicFile & /*File*/, std::span<NewZipEntry> /*Entries*/,
               bool /*IsCompressed*/) {
  return makeMissingZipError();
}

} // namespace streamexecutor::detail
