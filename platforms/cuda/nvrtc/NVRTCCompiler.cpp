#include "cuda/nvrtc/NVRTCCompiler.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <mutex>
#include <optional>

#include "Components.h"
#include "Executor/SourceIncludes.h"
#include "Support/Errors.h"
#include "absl/cleanup/cleanup.h"
#include "cuda/CUDAKernel.h"
#include "cuda/nvrtc/NVRTCAPI.h"
#include "cuda/nvrtc/NVRTCSource.h"
#include "cuda/nvrtc/Reflection.h"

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
    return {NVRTCName,
            {"libnvrtc.so.12"},
            "a CUDA 12 toolkit or the pip package nvidia-cuda-nvrtc-cu12"};
  return {NVRTCName,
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
          .HasBFloat16Conversion = GPU.ComputeCapability >= 80,
          .HasWideAtomics = true};
}

/// A file's size and date stand for its version.
std::string identifyFile(const std::string &Path) {
  struct stat Facts = {};
  stat(Path.c_str(), &Facts);
  return concat(Facts.st_size, " ", Facts.st_mtime);
}

class NVRTCCompiler final : public KernelCompiler, public SourceCompiler {
public:
  NVRTCCompiler(const NVRTCTarget &GPU, CUDAModuleCache *Modules)
      : GPU(GPU), Target(describe(GPU)), Modules(Modules) {}

  const CodeTarget &getTarget() const override { return Target; }

  Expected<ComponentFacts> inspect() {
    SE_TRY(getAPI().takeError());
    SE_TRY_ASSIGN(DynamicLibrary File,
                  DynamicLibrary::open({NVRTCName, {getAPI()->Path}, ""}));
    const int Release = getAPI()->Release;
    return describeLibrary(File,
                           concat(Release / 1000, ".", Release % 1000 / 10));
  }

  Expected<std::string> getIdentity() override {
    SE_TRY_ASSIGN(std::string Path, getPath());
    std::string Identity =
        concat("NVRTC ", identifyFile(Path), " sm_", GPU.ComputeCapability);
    for (const Option &Each : Options)
      Identity += concat(" ", Each.Text);
    return Identity;
  }

  Expected<std::string> compile(const std::string &Source) override {
    SE_TRY_ASSIGN(std::string Architecture, chooseArchitecture());
    const NVRTCAPI &API = *getAPI();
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
    std::string Cubin = readOutput(Program, API.GetCUBINSize, API.GetCUBIN);
    return Cubin.empty() ? readOutput(Program, API.GetPTXSize, API.GetPTX)
                         : Cubin;
  }

  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) override {
    if (!Modules)
      return badState("this compiler has no GPU to load ", Name, " on");
    std::shared_ptr<CUDAModule> Module = Modules->get(Binary);
    CUDAModule::LoadOutcome Outcome = Module->load();
    if (Error Failure = Modules->getContext().check("load a compiled kernel",
                                                    Outcome.Result))
      return Error(Failure.getCode(),
                   concat(Failure.getMessage(), Outcome.Log.empty() ? "" : "\n",
                          Outcome.Log));
    return CUDAKernel::create(std::move(Module), Name, Signature,
                              /*WasCompiled=*/false);
  }

  SourceLanguage getLanguage() const override { return SourceLanguage::CUDA; }

  Error prepare(SourceJob &Job) override {
    for (const auto &[Name, Text] : getDeviceHeaders())
      Job.Options.Headers.try_emplace(Name, Text);
    decodeMarkedHeaders(Job);
    return Error::success();
  }

  Expected<std::string> getSourceIdentity() override {
    SE_TRY_ASSIGN(std::string Path, getPath());
    SE_TRY_ASSIGN(std::string Identity, getIdentity());
    for (const std::string &Folder : findToolkitHeaders(Path))
      Identity += concat(" ", Folder, " ", identifyFile(Folder));
    return Identity;
  }

  Expected<CompiledSource> compileSource(const SourceJob &Job) override {
    SE_TRY_ASSIGN(std::string Architecture, chooseArchitecture());
    return compileWithNVRTC(*getAPI(), Architecture, Job);
  }

  Expected<std::unique_ptr<PlatformKernel>>
  loadSource(const SourceJob & /*Job*/, const CompiledSource &Code,
             const std::string &Symbol,
             std::span<const KernelParameter> Signature) override {
    return load(Code.Binary.empty() ? Code.PTX : Code.Binary, Symbol,
                Signature);
  }

  Expected<std::string> disassemble(const CompiledSource &Code,
                                    const std::string &Symbol) override {
    SE_TRY_ASSIGN(std::string Path, getPath());
    return disassembleKernel(Code, Symbol, Path);
  }

  Expected<KernelResources> getResources(const CompiledSource &Code,
                                         const std::string &Symbol) override {
    return readResources(Code, Symbol);
  }

private:
  /// NVRTC's option for this GPU, or for the newest older one that it knows.
  Expected<std::string> chooseArchitecture() {
    SE_TRY(getAPI().takeError());
    const NVRTCAPI &API = *getAPI();
    auto Newer =
        std::ranges::upper_bound(API.Architectures, GPU.ComputeCapability);
    if (Newer == API.Architectures.begin())
      return unsupported(API.Path, " cannot compile for sm_",
                         GPU.ComputeCapability, "; install an older NVRTC");
    int Nearest = Newer[-1];
    return concat("--gpu-architecture=",
                  Nearest == GPU.ComputeCapability ? "sm_" : "compute_",
                  Nearest);
  }

  /// Loads NVRTC only if it must: that takes longer than all the rest of a
  /// cache hit.
  Expected<std::string> getPath() {
    if (!getLocation().empty())
      return getLocation();
    SE_TRY(getAPI().takeError());
    return getAPI()->Path;
  }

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

Expected<ComponentFacts> inspectNVRTC() {
  // The release that the first GPU would get; without one, the newest.
  NVRTCTarget GPU = {.ComputeCapability = INT_MAX, .DriverVersion = INT_MAX};
  if (Expected<const CUDADriver *> Found = getCUDADriver()) {
    const CUDADriver &Driver = **Found;
    CUdevice First = 0;
    auto Get = [&](CUdevice_attribute Attribute) {
      int Value = 0;
      Driver.DeviceGetAttribute(&Value, Attribute, First);
      return Value;
    };
    GPU.DriverVersion = Driver.Version;
    if (Driver.DeviceGet(&First, 0) == CUDA_SUCCESS)
      GPU.ComputeCapability =
          10 * Get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
          Get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }
  return NVRTCCompiler(GPU, nullptr).inspect();
}

} // namespace streamexecutor::detail
