#include "cuda/nvrtc/NVRTCCompiler.h"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "Support/Errors.h"
#include "absl/cleanup/cleanup.h"
#include "cuda/CUDAKernel.h"
#include "cuda/nvrtc/NVRTCAPI.h"

namespace streamexecutor::detail {
namespace {

struct Option {
  const char *Text;
  /// The first release of NVRTC known to take it.
  int Since = 0;
};

constexpr Option Options[] = {
    {"--fmad=false"},
    {"--ftz=false"},
    {"--prec-div=true"},
    {"--prec-sqrt=true"},
    {"--std=c++17"},
    {"--disable-warnings"},
    // Skips declarations that generated code never uses.
    {"--minimal", 12040},
    // Other threads would see the process's limit change.
    {"--modify-stack-limit=false", 12040},
    // The driver's cache would only hold a second copy.
    {"--no-cache", 12090},
};

LibraryRequest makeRequest(const NVRTCTarget &GPU) {
  // Version 13 needs a driver as new, and drops the GPUs before Turing.
  if (GPU.DriverVersion < 13000 || GPU.ComputeCapability < 75)
    return {"NVRTC",
            {"libnvrtc.so.12"},
            "a CUDA 12 toolkit or the pip package nvidia-cuda-nvrtc-cu12"};
  return {"NVRTC",
          {"libnvrtc.so.13", "libnvrtc.so.12"},
          "the CUDA toolkit or the pip package nvidia-cuda-nvrtc"};
}

CodeTarget describe(const NVRTCTarget &GPU) {
  return {.Language = Dialect::CUDA,
          .GroupSize = 256,
          .MaxGroupSize = 1024,
          .SubgroupSize = 32,
          .ResidentThreads = GPU.ResidentThreads,
          .SharedBytes = std::size_t{48} << 10,
          .HasBFloat16Conversion = GPU.ComputeCapability >= 80};
}

/// One of a program's outputs; empty if it has none.
std::string readOutput(nvrtcProgram Program,
                       nvrtcResult (*GetSize)(nvrtcProgram, std::size_t *),
                       nvrtcResult (*Get)(nvrtcProgram, char *)) {
  std::size_t Size = 0;
  if (GetSize(Program, &Size) != NVRTC_SUCCESS)
    return {};
  std::string Bytes(Size, '\0');
  return Get(Program, Bytes.data()) == NVRTC_SUCCESS ? Bytes : "";
}

class NVRTCCompiler final : public KernelCompiler {
public:
  NVRTCCompiler(const NVRTCTarget &GPU, CUDAModuleCache *Modules)
      : GPU(GPU), Target(describe(GPU)), Modules(Modules) {}

  const CodeTarget &getTarget() const override { return Target; }

  /// Loading NVRTC takes longer than all the rest of a cache hit, so its file's
  /// size and date stand for its version.
  Expected<std::string> getIdentity() override {
    std::string Path = getLocation();
    if (Path.empty()) {
      SE_TRY(getAPI().takeError());
      Path = getAPI()->Path;
    }
    struct stat Facts = {};
    stat(Path.c_str(), &Facts);
    std::string Identity = concat("NVRTC ", Facts.st_size, " ", Facts.st_mtime,
                                  " sm_", GPU.ComputeCapability);
    for (const Option &Each : Options)
      Identity += concat(" ", Each.Text);
    return Identity;
  }

  Expected<std::string> compile(const std::string &Source) override {
    SE_TRY(getAPI().takeError());
    const NVRTCAPI &API = *getAPI();
    auto Newer =
        std::ranges::upper_bound(API.Architectures, GPU.ComputeCapability);
    if (Newer == API.Architectures.begin())
      return unsupported(API.Path, " cannot compile for sm_",
                         GPU.ComputeCapability, "; install an older NVRTC");
    int Nearest = Newer[-1];
    bool IsKnown = Nearest == GPU.ComputeCapability;
    std::string Architecture =
        concat("--gpu-architecture=", IsKnown ? "sm_" : "compute_", Nearest);
    std::vector<const char *> Arguments = {Architecture.c_str()};
    for (const Option &Each : Options)
      if (Each.Since <= API.Release)
        Arguments.push_back(Each.Text);

    nvrtcProgram Program = nullptr;
    const absl::Cleanup Destroyer = [&] { API.DestroyProgram(&Program); };
    nvrtcResult Result = API.CreateProgram(&Program, Source.c_str(),
                                           "kernel.cu", 0, nullptr, nullptr);
    if (Result == NVRTC_SUCCESS)
      Result = API.CompileProgram(Program, static_cast<int>(Arguments.size()),
                                  Arguments.data());
    if (Result != NVRTC_SUCCESS)
      return internalError(
          API.Path, " failed with ", API.GetErrorString(Result), ":\n",
          readOutput(Program, API.GetProgramLogSize, API.GetProgramLog)
              .c_str());
    return IsKnown ? readOutput(Program, API.GetCUBINSize, API.GetCUBIN)
                   : readOutput(Program, API.GetPTXSize, API.GetPTX);
  }

  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) override {
    if (!Modules)
      return badState("this compiler has no GPU to load ", Name, " on");
    std::shared_ptr<CUDAModule> Module = Modules->get(Binary);
    CUDAModule::LoadOutcome Outcome = Module->load();
    if (Error Failure = Modules->getContext().check("load a generated kernel",
                                                    Outcome.Result))
      return Error(Failure.getCode(),
                   concat(Failure.getMessage(), Outcome.Log.empty() ? "" : "\n",
                          Outcome.Log));
    return CUDAKernel::create(std::move(Module), Name, Signature,
                              /*WasCompiled=*/false);
  }

private:
  /// Empty if only the loader can find it.
  const std::string &getLocation() {
    std::call_once(
        Located, [&] { Location = DynamicLibrary::locate(makeRequest(GPU)); });
    return Location;
  }

  const Expected<NVRTCAPI> &getAPI() {
    std::call_once(Loaded, [&] {
      LibraryRequest Request = makeRequest(GPU);
      if (!getLocation().empty())
        Request.FileNames.insert(Request.FileNames.begin(), getLocation());
      Library.emplace(NVRTCAPI::load(Request));
    });
    return *Library;
  }

  const NVRTCTarget GPU;
  const CodeTarget Target;
  CUDAModuleCache *const Modules;
  std::once_flag Located;
  std::string Location;
  std::once_flag Loaded;
  std::optional<Expected<NVRTCAPI>> Library;
};

} // namespace

std::unique_ptr<KernelCompiler> makeNVRTCCompiler(const NVRTCTarget &GPU,
                                                  CUDAModuleCache *Modules) {
  return std::make_unique<NVRTCCompiler>(GPU, Modules);
}

} // namespace streamexecutor::detail
