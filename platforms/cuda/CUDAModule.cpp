#include "cuda/CUDAModule.h"

#include <algorithm>
#include <array>
#include <vector>

#include "Support/Errors.h"

namespace streamexecutor::detail {

CUDAModule::~CUDAModule() {
  Cache.forget(*this);
  if (Handle)
    Context.release("unload a module", &CUDADriver::ModuleUnload, Handle);
}

CUDAModule::LoadOutcome CUDAModule::load() {
  // A callback must not wait for a thread that is inside the driver.
  if (CUDACallbackScope::isActive())
    return {CUDA_ERROR_NOT_PERMITTED, false, {}};
  std::lock_guard Guard(LoadLock);
  if (Handle)
    return {};

  std::array<char, 16384> Log = {};
  std::array Options = {CU_JIT_ERROR_LOG_BUFFER,
                        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void *, Options.size()> Values = {Log.data(),
                                               fromCUDAAddress(Log.size() - 1)};
  CUmodule Loaded = nullptr;
  CUresult Result =
      Context.invoke(&CUDADriver::ModuleLoadDataEx, &Loaded, Code.c_str(),
                     unsigned{Options.size()}, Options.data(), Values.data());
  if (Result != CUDA_SUCCESS)
    return {Result, false, Log.data()};
  Handle = Loaded;
  return {Result, true, {}};
}

Expected<CUfunction> CUDAModule::findFunction(const std::string &Name) const {
  CUfunction Function = nullptr;
  CUresult Result = Context.invoke(&CUDADriver::ModuleGetFunction, &Function,
                                   Handle, Name.c_str());
  if (Result == CUDA_ERROR_NOT_FOUND ||
      (Result == CUDA_ERROR_INVALID_VALUE && Name.empty()))
    return notFound("it has no kernel named '", Name, "'", describeKernels(),
                    "; give the mangled name, or declare the kernel "
                    "extern \"C\"");
  SE_TRY(Context.check("load a kernel", Result));
  return Function;
}

std::string CUDAModule::describeKernels() const {
  const CUDADriver &Driver = Context.getDriver();
  unsigned Count = 0;
  if (!Driver.ModuleGetFunctionCount || !Driver.ModuleEnumerateFunctions ||
      !Driver.FuncGetName ||
      Context.invoke(&CUDADriver::ModuleGetFunctionCount, &Count, Handle) !=
          CUDA_SUCCESS)
    return {};
  if (Count == 0)
    return " (it has no kernels at all)";

  std::vector<CUfunction> Functions(Count);
  if (Context.invoke(&CUDADriver::ModuleEnumerateFunctions, Functions.data(),
                     Count, Handle) != CUDA_SUCCESS)
    return {};
  std::vector<std::string_view> Names;
  for (CUfunction Function : Functions) {
    const char *Name = nullptr;
    if (Context.invoke(&CUDADriver::FuncGetName, &Name, Function) !=
        CUDA_SUCCESS)
      return {};
    Names.emplace_back(Name);
  }
  std::ranges::sort(Names);

  constexpr std::size_t MostShown = 32;
  std::string Text = " (it has ";
  for (std::size_t I = 0; I < std::min(Names.size(), MostShown); ++I)
    Text += concat(I ? ", " : "", Names[I]);
  if (Names.size() > MostShown)
    Text += concat(" and ", Names.size() - MostShown, " more");
  return Text + ")";
}

Expected<PlatformMemory> CUDAModule::findGlobal(const std::string &Name) const {
  CUdeviceptr Address = 0;
  std::size_t ByteCount = 0;
  CUresult Result = Context.invoke(&CUDADriver::ModuleGetGlobal, &Address,
                                   &ByteCount, Handle, Name.c_str());
  if (Result == CUDA_ERROR_NOT_FOUND)
    return notFound("the kernel's module has no __device__ or __constant__ "
                    "variable named '",
                    Name, "'; one in a namespace goes by its mangled name");
  SE_TRY(Context.check("find a module's variable", Result));
  return PlatformMemory{fromCUDAAddress(Address), nullptr, ByteCount};
}

bool CUDAModule::hasGlobal(const char *Name) const {
  CUdeviceptr Address = 0;
  std::size_t ByteCount = 0;
  return Context.invoke(&CUDADriver::ModuleGetGlobal, &Address, &ByteCount,
                        Handle, Name) == CUDA_SUCCESS;
}

std::shared_ptr<CUDAModule> CUDAModuleCache::get(std::string_view Code) {
  std::lock_guard Guard(Lock);
  if (auto Found = Modules.find(Code); Found != Modules.end()) {
    if (std::shared_ptr<CUDAModule> Live = Found->second.lock())
      return Live;
    Modules.erase(Found);
  }
  auto Module = std::make_shared<CUDAModule>(Context, *this, Code);
  Modules.emplace(Module->getCode(), Module);
  return Module;
}

void CUDAModuleCache::forget(const CUDAModule &Module) {
  std::lock_guard Guard(Lock);
  auto Found = Modules.find(Module.getCode());
  // A newer module with the same code may have taken its place.
  if (Found != Modules.end() && Found->first.data() == Module.getCode().data())
    Modules.erase(Found);
}

} // namespace streamexecutor::detail
