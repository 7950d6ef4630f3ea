#include "IO/ZipAPI.h"

#include "Support/DynamicLibrary.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

static Expected<const ZipAPI *> loadZip() {
  // Debian long gave the name .4 to what libzip's makers call .5.
  SE_TRY_ASSIGN(DynamicLibrary Library,
                DynamicLibrary::open({"libzip",
                                      {"libzip.so.5", "libzip.so.4"},
                                      "the package libzip5 or libzip4"}));
  static ZipAPI API;
#define SE_BIND(Member, Name) SE_TRY(Library.bind("zip_" #Name, API.Member));
  SE_ZIP_FUNCTIONS(SE_BIND)
#undef SE_BIND
  return &API;
}

Expected<const ZipAPI *> ZipAPI::get() {
  static const auto *Loaded = new Expected<const ZipAPI *>(loadZip());
  return *Loaded;
}

} // namespace streamexecutor::detail
