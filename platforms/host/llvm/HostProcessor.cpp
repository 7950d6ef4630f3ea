#include "host/llvm/HostProcessor.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "Support/Errors.h"
#include "Support/ThreadPool.h"

namespace streamexecutor::detail {
namespace {

/// Shared memory is on the stack of the thread that runs a group. This much
/// stays in a second-level cache.
constexpr std::size_t SharedBytes = std::size_t{256} << 10;

constexpr const char *VectorMathLibrary = "libmvec.so.1";

struct VectorUnit {
  int Bytes;
  /// Its letter in the names of the vector function ABI.
  const char *Letter;
  bool HasHalfInstructions;
};

VectorUnit detectVectorUnit() {
#if defined(__x86_64__)
  // Clang 16's __builtin_cpu_supports does not know F16C.
  unsigned A = 0;
  unsigned B = 0;
  unsigned C = 0;
  unsigned D = 0;
  bool HasHalf = __builtin_cpu_supports("avx") &&
                 __get_cpuid(1, &A, &B, &C, &D) && (C & bit_F16C);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return {64, "e", HasHalf};
  if (__builtin_cpu_supports("avx2"))
    return {32, "d", HasHalf};
  return {16, "b", HasHalf};
#else
  return {16, "n", true};
#endif
}

/// Part of the C library, so it is looked for only where that is.
void *getVectorMath() {
  static void *const Handle = dlopen(VectorMathLibrary, RTLD_NOW | RTLD_LOCAL);
  return Handle;
}

} // namespace

CodeTarget describeHostProcessor(HostFeatures Features) {
  CodeTarget Target{.Language = Dialect::LLVM,
                    .ResidentThreads =
                        static_cast<std::int64_t>(getParallelism()),
                    .SharedBytes = SharedBytes,
                    .HasWideAtomics = true};
  if (Features == HostFeatures::Baseline)
    return Target;
  VectorUnit Unit = detectVectorUnit();
  Target.VectorBytes = Unit.Bytes;
  Target.HasHalfInstructions = Unit.HasHalfInstructions;
  Target.FindVectorRoutine = [Unit](std::string_view Function, int Arity,
                                    int Lanes) {
    std::string Symbol = concat("_ZGV", Unit.Letter, "N", Lanes,
                                std::string(Arity, 'v'), "_", Function);
    void *Library = getVectorMath();
    return Library && dlsym(Library, Symbol.c_str()) ? Symbol : "";
  };
  return Target;
}

std::vector<std::string> getMathLibraries() {
  if (getVectorMath())
    return {LIBM_SO, VectorMathLibrary};
  return {LIBM_SO};
}

} // namespace streamexecutor::detail
