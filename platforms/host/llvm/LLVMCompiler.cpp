#include "host/llvm/LLVMCompiler.h"

#include <mutex>
#include <utility>

#include "Support/Errors.h"
#include "host/llvm/LLVMAPI.h"
#include "host/llvm/LLVMKernel.h"

namespace streamexecutor::detail {
namespace {

/// All that decides the object file, the source aside.
struct Configuration {
  std::string Triple;
  std::string Processor;
  std::string Features;
  std::string Passes;
};

/// The source is vectorised and unrolled already, so this only tidies it and
/// hoists what it can out of loops.
std::string listPasses(const LLVMAPI &LLVM) {
  // From version 18, a bare instcombine aborts if one round leaves work undone.
  const char *Combine = LLVM.MajorVersion >= 18
                            ? "instcombine<no-verify-fixpoint>"
                            : "instcombine";
  return concat("function(sroa,early-cse,", Combine,
                ",simplifycfg,loop-mssa(loop-rotate,licm),gvn,loop(indvars),",
                Combine, ",simplifycfg)");
}

Configuration configure(const LLVMAPI &LLVM, HostFeatures Features) {
  bool IsNative = Features == HostFeatures::Native;
  return {LLVM.take(LLVM.GetDefaultTargetTriple()),
          IsNative ? LLVM.take(LLVM.GetHostCPUName()) : "generic",
          IsNative ? LLVM.take(LLVM.GetHostCPUFeatures()) : "",
          listPasses(LLVM)};
}

Expected<std::string> compileToObject(const LLVMAPI &LLVM,
                                      const Configuration &Setup,
                                      const std::string &Source) {
  char *Message = nullptr;
  auto Fail = [&](std::string_view Action) {
    return internalError("LLVM ", LLVM.Version, " could not ", Action, ": ",
                         LLVM.take(Message));
  };
  LLVMTargetRef Target = nullptr;
  if (LLVM.GetTargetFromTriple(Setup.Triple.c_str(), &Target, &Message))
    return Fail("find its code generator");
  // The older linker maps each section on its own, at any distance.
  bool IsFar = usesOlderLinker(LLVM);
  auto Machine = own(LLVM.CreateTargetMachine(
                         Target, Setup.Triple.c_str(), Setup.Processor.c_str(),
                         Setup.Features.c_str(), LLVMCodeGenLevelDefault,
                         IsFar ? LLVMRelocStatic : LLVMRelocPIC,
                         IsFar ? LLVMCodeModelLarge : LLVMCodeModelSmall),
                     LLVM.DisposeTargetMachine);

  // The context owns the module, and the parser takes the buffer.
  auto Context = own(LLVM.ContextCreate(), LLVM.ContextDispose);
  LLVMModuleRef Module = nullptr;
  if (LLVM.ParseIRInContext(Context.get(), LLVM.copyToBuffer(Source), &Module,
                            &Message))
    return Fail("parse the source");
  if (LLVM.VerifyModule(Module, LLVMReturnStatusAction, &Message))
    return Fail("accept the source");
  LLVM.DisposeMessage(std::exchange(Message, nullptr));
  LLVM.SetTarget(Module, Setup.Triple.c_str());
  LLVM.SetModuleDataLayout(
      Module,
      own(LLVM.CreateTargetDataLayout(Machine.get()), LLVM.DisposeTargetData)
          .get());

  auto Options =
      own(LLVM.CreatePassBuilderOptions(), LLVM.DisposePassBuilderOptions);
  SE_TRY(LLVM.check(LLVM.RunPasses(Module, Setup.Passes.c_str(), Machine.get(),
                                   Options.get()),
                    "optimise the source"));
  LLVMMemoryBufferRef Object = nullptr;
  if (LLVM.TargetMachineEmitToMemoryBuffer(Machine.get(), Module,
                                           LLVMObjectFile, &Message, &Object))
    return Fail("generate code");
  auto Owner = own(Object, LLVM.DisposeMemoryBuffer);
  return std::string(LLVM.GetBufferStart(Object), LLVM.GetBufferSize(Object));
}

class LLVMCompiler final : public KernelCompiler {
public:
  explicit LLVMCompiler(HostFeatures Features)
      : Features(Features), Target(describeHostProcessor(Features)) {}

  const CodeTarget &getTarget() const override { return Target; }

  Expected<std::string> getIdentity() override {
    SE_TRY_ASSIGN(const LLVMAPI *LLVM, getLLVM());
    const Configuration &Setup = getConfiguration(*LLVM);
    return concat("LLVM ", LLVM->Version, " ", Setup.Triple, " ",
                  Setup.Processor, " ", Setup.Features, " ", Setup.Passes);
  }

  Expected<std::string> compile(const std::string &Source) override {
    SE_TRY_ASSIGN(const LLVMAPI *LLVM, getLLVM());
    return compileToObject(*LLVM, getConfiguration(*LLVM), Source);
  }

  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) override {
    return loadLLVMKernel(Binary, Name, Signature);
  }

private:
  const Configuration &getConfiguration(const LLVMAPI &LLVM) {
    std::call_once(Configured, [&] { Chosen = configure(LLVM, Features); });
    return Chosen;
  }

  const HostFeatures Features;
  const CodeTarget Target;
  std::once_flag Configured;
  Configuration Chosen;
};

} // namespace

std::unique_ptr<KernelCompiler> makeLLVMCompiler(HostFeatures Features) {
  return std::make_unique<LLVMCompiler>(Features);
}

} // namespace streamexecutor::detail
