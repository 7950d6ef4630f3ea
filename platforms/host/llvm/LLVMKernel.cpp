#include "host/llvm/LLVMKernel.h"

#include <cfenv>

#include "Executor/KernelCompiler.h"
#include "Support/Errors.h"
#include "Support/ThreadPool.h"
#include "host/HostKernel.h"
#include "host/llvm/HostProcessor.h"
#include "host/llvm/LLVMAPI.h"

namespace streamexecutor::detail {
namespace {

/// Each kernel has a JIT of its own, so names never clash, threads never wait
/// for each other, and nothing is left once it is gone.
class LLVMKernel final : public HostKernel {
public:
  LLVMKernel(const LLVMAPI &LLVM, const std::string &Name,
             std::span<const KernelParameter> Signature)
      : HostKernel(Name, Signature), LLVM(LLVM) {}
  LLVMKernel(const LLVMKernel &) = delete;
  LLVMKernel &operator=(const LLVMKernel &) = delete;
  ~LLVMKernel() override {
    if (JIT)
      consumeError(LLVM.check(LLVM.OrcDisposeLLJIT(JIT), "free a kernel"));
  }

  /// An array counts as computed from the moment that its kernel is queued.
  bool runsAfterFailure() const override { return true; }

  Error link(const std::string &Object) {
    constexpr std::string_view Action = "link a kernel";
    SE_TRY(LLVM.check(LLVM.OrcCreateLLJIT(&JIT, makeBuilder()), Action));
    LLVMOrcJITDylibRef Scope = LLVM.OrcLLJITGetMainJITDylib(JIT);
    for (const std::string &Library : getMathLibraries()) {
      LLVMOrcDefinitionGeneratorRef Symbols = nullptr;
      SE_TRY(LLVM.check(LLVM.OrcCreateDynamicLibrarySearchGeneratorForPath(
                            &Symbols, Library.c_str(), '\0', nullptr, nullptr),
                        Action));
      LLVM.OrcJITDylibAddGenerator(Scope, Symbols);
    }
    SE_TRY(LLVM.check(
        LLVM.OrcLLJITAddObjectFile(JIT, Scope, LLVM.copyToBuffer(Object)),
        Action));
    LLVMOrcExecutorAddress Address = 0;
    SE_TRY(LLVM.check(LLVM.OrcLLJITLookup(JIT, &Address, getName().c_str()),
                      Action));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC's addresses are integers.
    Entry = reinterpret_cast<HostEntryPoint>(Address);
    return Error::success();
  }

  Error run(HostArguments &Arguments, const BlockDimensions & /*Block*/,
            const GridDimensions &Grid) const override {
    const void *const *Addresses = Arguments.getAddresses();
    parallelFor(static_cast<std::size_t>(Grid.X), SIZE_MAX,
                [&](std::size_t Begin, std::size_t End) {
                  runGroups(Addresses, static_cast<std::int32_t>(Begin),
                            static_cast<std::int32_t>(End));
                });
    return Error::success();
  }

private:
  LLVMOrcLLJITBuilderRef makeBuilder() const {
    LLVMOrcLLJITBuilderRef Builder = LLVM.OrcCreateLLJITBuilder();
    if (usesOlderLinker(LLVM))
      LLVM.OrcLLJITBuilderSetObjectLinkingLayerCreator(
          Builder,
          [](void *API, LLVMOrcExecutionSessionRef Session, const char *) {
            return static_cast<const LLVMAPI *>(API)
                ->OrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(
                    Session);
          },
          const_cast<LLVMAPI *>(&LLVM));
    return Builder;
  }

  /// The program may round otherwise, trap, or flush subnormals to zero, as it
  /// does when linked with -ffast-math. Pool threads inherit all that.
  void runGroups(const void *const *Addresses, std::int32_t Begin,
                 std::int32_t End) const {
    femode_t Saved;
    fegetmode(&Saved);
    fesetmode(FE_DFL_MODE);
    Entry(Addresses, Begin, End);
    fesetmode(&Saved);
  }

  const LLVMAPI &LLVM;
  LLVMOrcLLJITRef JIT = nullptr;
  HostEntryPoint Entry = nullptr;
};

} // namespace

Expected<std::unique_ptr<PlatformKernel>>
loadLLVMKernel(const std::string &Object, const std::string &Name,
               std::span<const KernelParameter> Signature) {
  SE_TRY_ASSIGN(const LLVMAPI *LLVM, getLLVM());
  auto Kernel = std::make_unique<LLVMKernel>(*LLVM, Name, Signature);
  SE_TRY(Kernel->link(Object));
  return Kernel;
}

} // namespace streamexecutor::detail
