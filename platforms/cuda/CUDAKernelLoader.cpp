#include "cuda/CUDAKernelLoader.h"

#include <optional>

#include "Support/Errors.h"
#include "Support/Files.h"
#include "Support/Log.h"
#include "cuda/CUDAImage.h"
#include "cuda/CUDAKernel.h"

namespace streamexecutor::detail {
namespace {

using LoadedKernel = Expected<std::unique_ptr<PlatformKernel>>;
/// Empty when the code does not fit, and the next format should be tried.
using Attempt = std::optional<LoadedKernel>;

bool isMisfit(CUresult Result, CUDAFormat Format) {
  switch (Result) {
  case CUDA_ERROR_JIT_COMPILATION_DISABLED:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return true;
  // How a driver answers a binary from a newer toolkit.
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_SOURCE:
    return Format != CUDAFormat::PTX;
  default:
    return false;
  }
}

class Loader {
public:
  Loader(CUDAModuleCache &Modules, const DeviceDescription &Description,
         std::span<const KernelParameter> Signature)
      : Modules(Modules), Description(Description), Signature(Signature) {}

  Attempt tryImage(std::string_view Origin, const KernelLoaderSpec &Spec,
                   const Expected<CUDAImage> &Image) {
    if (!Image)
      return withContext(Origin, Image.takeError());
    std::shared_ptr<CUDAModule> Module = Modules.get(Image->Bytes);
    CUDAModule::LoadOutcome Outcome = Module->load();
    if (Outcome.Result != CUDA_SUCCESS)
      return reject(Origin, Image->Format, Outcome);

    LoadedKernel Kernel =
        CUDAKernel::create(std::move(Module), Spec.getKernelName(), Signature,
                           Outcome.DidLoad && Image->Format == CUDAFormat::PTX);
    if (!Kernel)
      return withContext(Origin, Kernel.takeError());
    return Kernel;
  }

  /// Newest first: a driver may be too old for the newest text.
  Attempt tryPTX(const CUDAPTXInMemorySpec &Spec) {
    const char *Previous = nullptr;
    for (int Capability = Description.ComputeCapabilityMajor * 10 +
                          Description.ComputeCapabilityMinor;
         Capability >= 0; --Capability) {
      const char *Text = Spec.getCode(Capability / 10, Capability % 10);
      if (!Text || Text == Previous)
        continue;
      Previous = Text;
      if (Attempt Result =
              tryImage("the PTX", Spec, CUDAImage{CUDAFormat::PTX, Text}))
        return Result;
    }
    if (!Previous)
      noteMisfit("the PTX", "no text is for this compute capability or an "
                            "older one");
    return std::nullopt;
  }

  Attempt tryFile(const KernelFileSpec &Spec) {
    Expected<std::string> Content = readSourceFile(Spec.getPath());
    if (!Content)
      return Content.takeError();
    return tryImage(Spec.getPath(), Spec, identifyCUDAFile(*Content));
  }

  Error explainNoFit(const std::string &Name) const {
    if (Misfits.empty())
      return notFound("the spec of '", Name,
                      "' has no code for CUDA; add a cubin, a fatbin, PTX or "
                      "a CUDA file");
    return notFound("no code for '", Name, "' fits ", Description.Name,
                    " (compute capability ", Description.ComputeCapabilityMajor,
                    ".", Description.ComputeCapabilityMinor, ", CUDA ",
                    Description.DriverVersion, "); build it for sm_",
                    Description.ComputeCapabilityMajor,
                    Description.ComputeCapabilityMinor,
                    " with a toolkit no newer than the driver", Misfits);
  }

private:
  Attempt reject(std::string_view Origin, CUDAFormat Format,
                 const CUDAModule::LoadOutcome &Outcome) {
    const CUDAContext &Context = Modules.getContext();
    std::string Log = Outcome.Log.empty() ? "" : "\n" + Outcome.Log;
    if (isMisfit(Outcome.Result, Format)) {
      noteMisfit(Origin,
                 Context.getDriver().formatResult(Outcome.Result) + Log);
      return std::nullopt;
    }
    Error Failure = Context.check(concat("load ", Origin), Outcome.Result);
    return Error(Failure.getCode(), Failure.getMessage() + Log);
  }

  void noteMisfit(std::string_view Origin, std::string_view Reason) {
    logMessage(LogLevel::Info, "CUDA skips ", Origin, ": ", Reason);
    Misfits += concat("\n  ", Origin, ": ", Reason);
  }

  CUDAModuleCache &Modules;
  const DeviceDescription &Description;
  std::span<const KernelParameter> Signature;
  std::string Misfits;
};

} // namespace

LoadedKernel loadCUDAKernel(CUDAModuleCache &Modules,
                            const DeviceDescription &Description,
                            const MultiKernelLoaderSpec &Spec,
                            std::span<const KernelParameter> Signature) {
  Loader Load(Modules, Description, Signature);
  Attempt Result;
  if (Spec.hasCUDACubinInMemory()) {
    const auto &Cubin = Spec.getCUDACubinInMemory();
    Result =
        Load.tryImage("the cubin", Cubin, identifyCUDABinary(Cubin.getBytes()));
  }
  if (!Result && Spec.hasCUDAFatbinInMemory()) {
    const auto &Fatbin = Spec.getCUDAFatbinInMemory();
    Result = Load.tryImage("the fatbin", Fatbin,
                           identifyCUDABinary(Fatbin.getBytes()));
  }
  if (!Result && Spec.hasCUDAPTXInMemory())
    Result = Load.tryPTX(Spec.getCUDAPTXInMemory());
  if (!Result && Spec.hasCUDAFile())
    Result = Load.tryFile(Spec.getCUDAFile());
  if (!Result)
    return Load.explainNoFit(Spec.getKernelName());
  return std::move(*Result);
}

} // namespace streamexecutor::detail
