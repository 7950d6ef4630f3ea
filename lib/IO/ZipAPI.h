/// \file
/// libzip's symbol table.

#pragma once

#include <zip.h>

#include "streamexecutor/Error.h"

/// Each member, and its function less the "zip_".
#define SE_ZIP_FUNCTIONS(X)                                                    \
  X(Close, close)                                                              \
  X(Discard, discard)                                                          \
  X(ErrorFini, error_fini)                                                     \
  X(ErrorInitWithCode, error_init_with_code)                                   \
  X(ErrorStrerror, error_strerror)                                             \
  X(Fclose, fclose)                                                            \
  X(Fdopen, fdopen)                                                            \
  X(FileAdd, file_add)                                                         \
  X(FileStrerror, file_strerror)                                               \
  X(FopenIndex, fopen_index)                                                   \
  X(Fread, fread)                                                              \
  X(GetNumEntries, get_num_entries)                                            \
  X(OpenFromSource, open_from_source)                                          \
  X(SetFileCompression, set_file_compression)                                  \
  X(SourceFree, source_free)                                                   \
  X(SourceFunctionCreate, source_function_create)                              \
  X(StatIndex, stat_index)                                                     \
  X(Strerror, strerror)

namespace streamexecutor::detail {

struct ZipAPI {
  /// Opens the library on first use.
  static Expected<const ZipAPI *> get();

#define SE_DECLARE_FUNCTION(Member, Name)                                      \
  decltype(&zip_##Name) Member = nullptr;
  SE_ZIP_FUNCTIONS(SE_DECLARE_FUNCTION)
#undef SE_DECLARE_FUNCTION
};

} // namespace streamexecutor::detail
