/// \file
/// Loaded code, shared by the live kernels that came from it.

#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cuda/CUDAContext.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

class CUDAModuleCache;

/// Thread-safe.
class CUDAModule {
public:
  struct LoadOutcome {
    CUresult Result = CUDA_SUCCESS;
    /// False if the module was loaded already.
    bool DidLoad = false;
    /// The JIT compiler's errors.
    std::string Log;
  };

  CUDAModule(CUDAContext &Context, CUDAModuleCache &Cache,
             std::string_view Code)
      : Context(Context), Cache(Cache), Code(Code) {}
  CUDAModule(const CUDAModule &) = delete;
  CUDAModule &operator=(const CUDAModule &) = delete;
  ~CUDAModule();

  CUDAContext &getContext() const { return Context; }
  std::string_view getCode() const { return Code; }

  /// Blocks only the threads that need this same code.
  LoadOutcome load();

  /// These need a successful load.
  Expected<CUfunction> findFunction(const std::string &Name) const;
  Expected<PlatformMemory> findGlobal(const std::string &Name) const;
  bool hasGlobal(const char *Name) const;

private:
  /// What to add to the error about a missing kernel.
  std::string describeKernels() const;

  CUDAContext &Context;
  CUDAModuleCache &Cache;
  /// A copy, which also gives the driver its alignment and its closing NUL.
  const std::string Code;
  std::mutex LoadLock;
  CUmodule Handle = nullptr;
};

/// A context's live modules, by content. Thread-safe.
class CUDAModuleCache {
public:
  explicit CUDAModuleCache(CUDAContext &Context) : Context(Context) {}

  CUDAContext &getContext() const { return Context; }

  /// The module for this code, which may still need loading.
  std::shared_ptr<CUDAModule> get(std::string_view Code);
  void forget(const CUDAModule &Module);

private:
  CUDAContext &Context;
  std::mutex Lock;
  /// Each key points into its module.
  std::unordered_map<std::string_view, std::weak_ptr<CUDAModule>> Modules;
};

} // namespace streamexecutor::detail
