#include "cuda/nvrtc/NVRTCAPI.h"

#include <algorithm>

#include "Executor/Process.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

/// NVRTC asks the loader for its builtins by name, which fails in a pip wheel
/// or a toolkit outside the loader's path unless they are loaded already.
static Error loadBuiltins(const std::string &Path, int Major, int Minor,
                          std::string_view Supplier) {
  std::string Name = concat("libnvrtc-builtins.so.", Major, ".", Minor);
  std::string Beside = Path.substr(0, Path.rfind('/') + 1) + Name;
  return DynamicLibrary::open(
             {"NVRTC's library of builtins", {Beside, Name}, Supplier})
      .takeError();
}

Expected<NVRTCAPI> NVRTCAPI::load(const LibraryRequest &Request) {
  SE_TRY_ASSIGN(DynamicLibrary Library, DynamicLibrary::open(Request));
  NVRTCAPI API;
#define SE_BIND(Name) SE_TRY(Library.bind("nvrtc" #Name, API.Name));
  SE_NVRTC_FUNCTIONS(SE_BIND)
#undef SE_BIND
  API.Path = Library.getPath();

  int Major = 0;
  int Minor = 0;
  API.Version(&Major, &Minor);
  API.Release = Major * 1000 + Minor * 10;
  SE_TRY(loadBuiltins(API.Path, Major, Minor, Request.Supplier));

  int Count = 0;
  API.GetNumSupportedArchs(&Count);
  API.Architectures.resize(Count);
  API.GetSupportedArchs(API.Architectures.data());
  std::ranges::sort(API.Architectures);
  installExitHook();
  return API;
}

std::string readOutput(nvrtcProgram Program,
                       nvrtcResult (*GetSize)(nvrtcProgram, std::size_t *),
                       nvrtcResult (*Get)(nvrtcProgram, char *)) {
  std::size_t Size = 0;
  if (GetSize(Program, &Size) != NVRTC_SUCCESS)
    return {};
  std::string Bytes(Size, '\0');
  return Get(Program, Bytes.data()) == NVRTC_SUCCESS ? Bytes : "";
}

} // namespace streamexecutor::detail
