#include "opencl/OpenCLSourceCompiler.h"

#include <charconv>
#include <chrono>
#include <iomanip>
#include <sstream>

#include "Executor/SourceIncludes.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "opencl/OpenCLKernel.h"
#include "opencl/OpenCLSignature.h"

namespace streamexecutor::detail {
namespace {

OpenCLSource makeSource(const SourceJob &Job) {
  OpenCLSource Source = {Job.Text, absl::StrJoin(Job.Options.Flags, " ")};
  if (describeIncludes(Job))
    return Source;
  // The driver has includes left to find, and must not answer from its cache.
  Source.Text += concat(
      "\n// ", std::chrono::system_clock::now().time_since_epoch().count());
  std::vector<std::string> Folders = Job.Options.IncludeFolders;
  Folders.insert(Folders.begin(),
                 Job.FileName.substr(0, Job.FileName.rfind('/') + 1));
  for (const std::string &Folder : Folders)
    if (!Folder.empty() &&
        Folder.find_first_of(" \t\n\"'\\") == std::string::npos)
      Source.Options += " -I" + Folder;
  return Source;
}

/// Drivers need not keep the descriptions of parameters in a binary, and
/// buildForSignatureCheck may have given the kernel a dummy one.
bool hasTrueParameters(cl_kernel Kernel) {
  if (queryValue<cl_uint>(cl().GetKernelInfo, Kernel, CL_KERNEL_NUM_ARGS) == 0)
    return true;
  std::string First =
      queryText(cl().GetKernelArgInfo, Kernel, 0, CL_KERNEL_ARG_NAME);
  return !First.empty() && First != "se_unused";
}

/// "file:line" of a line of the text, by the `#line` directive before it.
std::string findOrigin(const std::string &Text, int Line) {
  std::string Origin = concat("<kernel>:", Line);
  std::istringstream Lines(Text);
  std::string Each;
  for (int At = 1; At < Line && std::getline(Lines, Each); ++At) {
    std::istringstream Words(Each);
    std::string Directive;
    int Next = 0;
    std::string File;
    if (Words >> Directive && Directive == "#line" &&
        Words >> Next >> std::quoted(File))
      Origin = concat(File, ":", Next + Line - At - 1);
  }
  return Origin;
}

/// NVIDIA's compiler passes over `#line` in its diagnostics.
std::string restoreOrigins(std::string Log, const std::string &Text) {
  constexpr std::string_view Unnamed = "<kernel>:";
  for (std::size_t At = Log.find(Unnamed); At != std::string::npos;
       At = Log.find(Unnamed, At + 1)) {
    int Line = 0;
    const char *End = std::from_chars(&Log[At + Unnamed.size()],
                                      Log.data() + Log.size(), Line)
                          .ptr;
    if (Line > 0)
      Log.replace(At, End - &Log[At], findOrigin(Text, Line));
  }
  return Log;
}

} // namespace

Error OpenCLSourceCompiler::prepare(SourceJob &Job) {
  if (!Job.Options.Instantiations.empty())
    return invalidArgument("OpenCL C has no templates to instantiate as '",
                           Job.Options.Instantiations[0],
                           "'; use Defines instead");
  std::string Text;
  for (const std::string &Define : Job.Options.Defines) {
    std::size_t Equals = Define.find('=');
    Text += concat(
        "#define ", Define.substr(0, Equals), " ",
        Equals == std::string::npos ? "1" : Define.substr(Equals + 1), "\n");
  }
  SE_TRY_ASSIGN(std::string Whole, expandIncludes(Job));
  Job.Text = Text + Whole;
  return Error::success();
}

Expected<CompiledSource>
OpenCLSourceCompiler::compileSource(const SourceJob &Job) {
  auto Program = buildForSignatureCheck(Context, makeSource(Job), {});
  if (Error Failure = Program.takeError())
    return Error(Failure.getCode(),
                 restoreOrigins(Failure.getMessage(), Job.Text));
  CompiledSource Code;
  Code.Log =
      restoreOrigins(queryText(cl().GetProgramBuildInfo, Program->get(),
                               Context.getDevice(), CL_PROGRAM_BUILD_LOG),
                     Job.Text);
  absl::StripAsciiWhitespace(&Code.Log);
  for (const std::string &Name : getKernelNames(Program->get()))
    Code.Symbols[Name] = Name;
  if (Expected<std::string> Binary = getProgramBinary(Program->get()))
    Code.Binary = std::move(*Binary);
  if (Context.isNVIDIA())
    Code.PTX = Code.Binary.substr(0, Code.Binary.find('\0'));
  return Code;
}

Expected<std::unique_ptr<PlatformKernel>> OpenCLSourceCompiler::loadSource(
    const SourceJob &Job, const CompiledSource &Code, const std::string &Symbol,
    std::span<const KernelParameter> Signature) {
  OpenCLSource Source = makeSource(Job);
  auto Restore = [&]() -> Expected<OpenCLOwner<cl_kernel>> {
    SE_TRY_ASSIGN(auto Program, buildProgramFromBinary(Context, Code.Binary,
                                                       "-cl-kernel-arg-info " +
                                                           Source.Options));
    return findKernel(Program.get(), Symbol);
  };
  Expected<OpenCLOwner<cl_kernel>> Kernel = Restore();
  bool NeedsSource = !Kernel || !hasTrueParameters(Kernel->get());
  if (NeedsSource) {
    SE_TRY_ASSIGN(auto Program,
                  buildForSignatureCheck(Context, Source, Symbol));
    Kernel = findKernel(Program.get(), Symbol);
    SE_TRY(Kernel.takeError());
  }
  SE_TRY(checkSignature(Context, Kernel->get(), Source, Signature));
  return std::make_unique<OpenCLKernel>(Context, std::move(*Kernel), Signature,
                                        /*WasCompiled=*/NeedsSource);
}

Expected<std::string>
OpenCLSourceCompiler::disassemble(const CompiledSource & /*Code*/,
                                  const std::string & /*Symbol*/) {
  return unsupported("getSASS: OpenCL drivers do not show their machine code; "
                     "only a CUDA device does");
}

Expected<KernelResources>
OpenCLSourceCompiler::getResources(const CompiledSource & /*Code*/,
                                   const std::string & /*Symbol*/) {
  return unsupported("getResources: OpenCL drivers do not report registers or "
                     "spills; a kernel's getAttributes has what they do");
}

} // namespace streamexecutor::detail
