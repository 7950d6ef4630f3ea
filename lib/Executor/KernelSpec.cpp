#include "streamexecutor/KernelSpec.h"

#include "Support/Errors.h"

namespace streamexecutor {
namespace {

template <typename Spec>
const Spec &require(const std::optional<Spec> &Slot, std::string_view Format) {
  if (!Slot)
    detail::die(detail::badState("the loader spec has no ", Format));
  return *Slot;
}

} // namespace

CUDAPTXInMemorySpec::CUDAPTXInMemorySpec(std::string_view Name,
                                         absl::Span<const PTXSpec> Texts)
    : KernelLoaderSpec(Name), Texts(Texts.begin(), Texts.end()) {}

const char *CUDAPTXInMemorySpec::getCode(int Major, int Minor) const {
  const PTXSpec *Best = nullptr;
  for (const PTXSpec &Text : Texts)
    if (Text.TheComputeCapability <= ComputeCapability(Major, Minor) &&
        (!Best || Best->TheComputeCapability <= Text.TheComputeCapability))
      Best = &Text;
  return Best ? Best->PTXCode : nullptr;
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::named(std::string_view Name) {
  if (KernelName.empty())
    KernelName = Name;
  return *this;
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::addCUDAPTXInMemory(
    std::string_view Name,
    absl::Span<const CUDAPTXInMemorySpec::PTXSpec> Texts) {
  PTX.emplace(Name, Texts);
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addCUDAFatbinInMemory(std::string_view Name,
                                             const void *Bytes) {
  Fatbin.emplace(Name, Bytes);
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addCUDACubinInMemory(std::string_view Name,
                                            const void *Bytes) {
  Cubin.emplace(Name, Bytes);
  return named(Name);
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::addCUDAFile(std::string_view Name,
                                                          std::string Path) {
  CUDAFile.emplace(Name, std::move(Path));
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addOpenCLTextInMemory(std::string_view Name,
                                             const char *Text) {
  OpenCLText.emplace(Name, Text);
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addOpenCLFile(std::string_view Name, std::string Path) {
  OpenCLFile.emplace(Name, std::move(Path));
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addHostFunction(std::string_view Name,
                                       HostFunctionTy Function) {
  HostFunction = std::move(Function);
  HostGridFunction = nullptr;
  return named(Name);
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addHostFunction(std::string_view Name,
                                       HostGridFunctionTy Function) {
  HostGridFunction = std::move(Function);
  HostFunction = nullptr;
  return named(Name);
}

const CUDAPTXInMemorySpec &MultiKernelLoaderSpec::getCUDAPTXInMemory() const {
  return require(PTX, "PTX");
}
const CUDAFatbinInMemorySpec &
MultiKernelLoaderSpec::getCUDAFatbinInMemory() const {
  return require(Fatbin, "fatbin");
}
const CUDACubinInMemorySpec &
MultiKernelLoaderSpec::getCUDACubinInMemory() const {
  return require(Cubin, "cubin");
}
const KernelFileSpec &MultiKernelLoaderSpec::getCUDAFile() const {
  return require(CUDAFile, "CUDA file");
}
const OpenCLTextInMemorySpec &
MultiKernelLoaderSpec::getOpenCLTextInMemory() const {
  return require(OpenCLText, "OpenCL text");
}
const KernelFileSpec &MultiKernelLoaderSpec::getOpenCLFile() const {
  return require(OpenCLFile, "OpenCL file");
}

} // namespace streamexecutor
