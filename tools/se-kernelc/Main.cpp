/// \file
/// se-kernelc: runs the front end and the back ends, and writes their results.

#include <cstdlib>

#include "CUDA/Architecture.h"
#include "CUDA/Show.h"
#include "CUDABackend.h"
#include "CommandLine.h"
#include "CompilerErrors.h"
#include "Frontend.h"
#include "HostBackend.h"
#include "Installation.h"
#include "OutputFiles.h"
#include "Writer.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"

namespace streamexecutor::kernelc {
namespace {

llvm::Error printView(const Command &Given, const Program &Source) {
  std::optional<View> Wanted = parseView(Given.ViewName);
  if (!Wanted)
    return llvm::createStringError("cannot show '" + Given.ViewName +
                                   "': choose ir, ptx, sass or resources");
  for (const std::string &Note : Source.Notes)
    llvm::errs() << Note << "\n";
  llvm::Expected<std::string> Text =
      show(Given.Asked, Source, *Wanted, Given.KernelToShow);
  if (Text)
    llvm::outs() << *Text;
  return Text.takeError();
}

void printNotes(const Options &Asked, const Program &Source,
                const CUDACode &CUDA, const HostCode &Host) {
  for (const std::string &Note : Source.Notes)
    llvm::errs() << Note << "\n";
  if (Source.Kernels.empty())
    llvm::errs() << Asked.SourcePath << ": note: it gives no loaders\n";
  else if (!CUDA.WhyNot.empty())
    llvm::errs() << Asked.SourcePath
                 << ": note: its kernels have no CUDA code: " << CUDA.WhyNot
                 << "\n";
  if (!Source.Kernels.empty() && mentionsArchitecture(Asked, Source))
    llvm::errs() << Asked.SourcePath
                 << ": note: its host code is compiled with __CUDA_ARCH__ as "
                 << BaseArchitecture * 10 << "\n";
  for (auto [Kernel, Entry] : llvm::zip(Source.Kernels, Host.Entries))
    if (Entry.Symbol.empty())
      llvm::errs() << Kernel.Location << ": note: kernel '" << Kernel.SourceName
                   << "' has no host code: " << Entry.WhyNot << "\n";
}

llvm::Error writeLoaders(const Command &Given, const Program &Source) {
  const Options &Asked = Given.Asked;
  llvm::Expected<CUDACode> CUDA = compileForCUDA(Asked, Source);
  if (!CUDA)
    return CUDA.takeError();
  if (!CUDA->WhyNot.empty() && !Source.DoubtfulErrors.empty())
    return llvm::make_error<CompilerErrors>(Source.DoubtfulErrors);
  std::string Fingerprint = getFingerprint(Asked, Source, *CUDA);
  llvm::Expected<HostCode> Host =
      compileForHost(Asked, Source, Fingerprint + "_");
  if (!Host)
    return Host.takeError();

  std::string Stem = Given.OutputFolder + "/" + getOutputStem(Asked);
  std::vector<OutputFile> Files = {
      {Stem + ".h", writeHeader(Asked, Source, Fingerprint)},
      {Stem + ".cpp",
       writeDefinitions(Asked, Source, *CUDA, *Host, Fingerprint)},
      {Stem + ".o", Host->Object}};
  if (!Given.DependencyFile.empty()) {
    std::vector<std::string> Read = Source.Dependencies;
    llvm::append_range(Read, CUDA->Dependencies);
    Files.push_back(
        {Given.DependencyFile, formatDependencies(Stem + ".h", Read)});
  }
  printNotes(Asked, Source, *CUDA, *Host);
  return writeAllOrNone(Files);
}

llvm::Error run(int Count, char **Arguments) {
  llvm::Expected<Command> Given = parseCommandLine(Count, Arguments);
  if (!Given)
    return Given.takeError();
  if (llvm::Error E = findInstalledFiles(Arguments[0], Given->Asked))
    return E;
  llvm::Expected<Program> Source = readProgram(Given->Asked);
  if (!Source)
    return Source.takeError();
  return Given->ViewName.empty() ? writeLoaders(*Given, *Source)
                                 : printView(*Given, *Source);
}

void report(llvm::Error Failure) {
  if (!Failure.isA<CompilerErrors>())
    llvm::errs() << "se-kernelc: error: ";
  llvm::errs() << llvm::StringRef(toString(std::move(Failure))).rtrim() << "\n";
}

} // namespace
} // namespace streamexecutor::kernelc

int main(int Count, char **Arguments) {
  llvm::InitLLVM Process(Count, Arguments);
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  if (llvm::Error E = streamexecutor::kernelc::run(Count, Arguments)) {
    streamexecutor::kernelc::report(std::move(E));
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
