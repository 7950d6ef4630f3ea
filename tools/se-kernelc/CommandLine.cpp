#include "CommandLine.h"

#include "CUDA/Architecture.h"
#include "clang/Basic/IdentifierTable.h"
#include "clang/Basic/LangOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

namespace cl = llvm::cl;
using llvm::createStringError;
using llvm::StringRef;

constexpr const char *Overview =
    R"(Writes typed StreamExecutor loaders for a file's kernels.

From a.cu (CUDA) or a.cl (OpenCL C) it makes a.se.h, to include, and a.se.cpp
and a.se.o, to link. A kernel block_sum gives the type BlockSumKernel and the
object BlockSumLoaderSpec.
)";

struct Flags {
  cl::OptionCategory Own{"Options"};
  cl::opt<std::string> Source{cl::Positional, cl::Required, cl::cat(Own),
                              cl::desc("<a.cu|a.cl>")};
  cl::opt<std::string> Kernel{cl::Positional, cl::cat(Own),
                              cl::desc("[kernel to show]")};
  cl::opt<std::string> Namespace{
      "namespace", cl::cat(Own), cl::value_desc("name"), cl::init("kernels"),
      cl::desc("The namespace of the loaders (default: kernels)")};
  cl::opt<std::string> Output{
      "o", cl::cat(Own), cl::value_desc("folder"), cl::init("."),
      cl::desc("Where to write (default: the current folder)")};
  cl::opt<std::string> DependencyFile{
      "dependency-file", cl::cat(Own), cl::value_desc("path"),
      cl::desc("List the files that were read, for Make or Ninja")};
  cl::list<std::string> Includes{"I", cl::Prefix, cl::cat(Own),
                                 cl::value_desc("folder"),
                                 cl::desc("Search this folder for headers")};
  cl::list<std::string> Defines{"D", cl::Prefix, cl::cat(Own),
                                cl::value_desc("name[=value]"),
                                cl::desc("Define a macro")};
  cl::list<std::string> Instantiations{
      "instantiate", cl::cat(Own), cl::value_desc("kernel=Name"),
      cl::desc("Name a CUDA kernel or an instance, as in 'tile<32>=Tile32'")};
  cl::list<std::string> OptionalInstantiations{
      "instantiate-if-defined", cl::cat(Own), cl::value_desc("kernel=Name"),
      cl::desc("The same, unless the file defines no such kernel")};
  cl::list<std::string> Architectures{
      "cuda-architecture", cl::CommaSeparated, cl::cat(Own),
      cl::value_desc("number"),
      cl::desc("Compile for a GPU: 90, 90a, 90-real or 90-virtual")};
  cl::list<std::string> CUDAOptions{
      "cuda-option", cl::cat(Own), cl::value_desc("option"),
      cl::desc(
          "Pass an option to nvcc, such as --use_fast_math or -std=c++17")};
  cl::opt<std::string> CUDAPath{
      "cuda-path", cl::cat(Own), cl::value_desc("folder"),
      cl::desc("The CUDA toolkit (default: search for one)")};
  cl::opt<std::string> HostProcessor{
      "host-processor", cl::cat(Own), cl::value_desc("name"),
      cl::desc("Make host code for this processor only, or for 'native'")};
  cl::opt<std::string> Show{"show", cl::cat(Own), cl::value_desc("view"),
                            cl::desc("Only print ir, ptx, sass or resources")};
};

bool isIdentifier(StringRef Text) {
  return !Text.empty() && !llvm::isDigit(Text[0]) &&
         llvm::all_of(Text,
                      [](char C) { return llvm::isAlnum(C) || C == '_'; });
}

llvm::Error checkNamespace(StringRef Namespace) {
  clang::LangOptions Cpp;
  Cpp.CPlusPlus = Cpp.CPlusPlus11 = Cpp.CPlusPlus20 = Cpp.Coroutines = true;
  Cpp.Bool = Cpp.WChar = Cpp.Char8 = Cpp.CXXOperatorNames = true;
  clang::IdentifierTable Words(Cpp);
  for (StringRef Part : llvm::split(Namespace, "::")) {
    if (!isIdentifier(Part))
      return createStringError("'" + Namespace +
                               "' is not a namespace, such as app::kernels");
    const clang::IdentifierInfo &Word = Words.get(Part);
    if (Part == "std" || Word.isKeyword(Cpp) ||
        Word.isCPlusPlusOperatorKeyword())
      return createStringError("cannot use the namespace '" + Namespace +
                               "': C++ reserves '" + Part + "'");
  }
  return llvm::Error::success();
}

/// Keeps the language's version apart, since Clang needs it too.
llvm::Error readCUDAOptions(const std::vector<std::string> &Given,
                            Options &Asked) {
  for (std::size_t I = 0; I < Given.size(); ++I) {
    auto [Name, Value] = StringRef(Given[I]).split('=');
    if (Name != "-std" && Name != "--std") {
      Asked.CUDAOptions.push_back(Given[I]);
      continue;
    }
    if (Value.empty() && I + 1 < Given.size())
      Value = Given[++I];
    if (Value != "c++14" && Value != "c++17" && Value != "c++20")
      return createStringError("cannot compile CUDA as '" + Value +
                               "': choose c++14, c++17 or c++20");
    Asked.CUDAStandard = Value.take_back(2);
  }
  return llvm::Error::success();
}

llvm::Error addInstantiation(StringRef Text, bool IsOptional, Options &Asked) {
  auto [Expression, Name] = Text.rsplit('=');
  if (Expression.trim().empty() || !isIdentifier(Name.trim()))
    return createStringError("cannot instantiate '" + Text +
                             "': write it like 'tile<32>=Tile32'");
  if (Asked.Dialect == Language::CUDA)
    Asked.Instantiations.push_back(
        {Expression.trim().str(), Name.trim().str(), IsOptional});
  else if (!IsOptional)
    return createStringError("cannot instantiate '" + Text +
                             "': OpenCL C has no templates");
  return llvm::Error::success();
}

llvm::Error readOptions(const Flags &Given, Options &Asked) {
  Asked.SourcePath = Given.Source;
  std::string Extension = llvm::sys::path::extension(Asked.SourcePath).lower();
  if (Extension != ".cu" && Extension != ".cl")
    return createStringError("cannot tell the language of '" +
                             Asked.SourcePath +
                             "': its name must end in .cu or .cl");
  Asked.Dialect = Extension == ".cu" ? Language::CUDA : Language::OpenCL;

  Asked.Namespace = Given.Namespace;
  if (llvm::Error E = checkNamespace(Asked.Namespace))
    return E;
  llvm::append_range(Asked.IncludeFolders, Given.Includes);
  llvm::append_range(Asked.Defines, Given.Defines);
  for (StringRef Define : Asked.Defines)
    if (!isIdentifier(Define.substr(0, Define.find_first_of("=("))) ||
        Define.contains('\n'))
      return createStringError("cannot define '" + Define +
                               "': write NAME or NAME=value, on one line");

  for (const std::string &Text : Given.Instantiations)
    if (llvm::Error E = addInstantiation(Text, /*IsOptional=*/false, Asked))
      return E;
  for (const std::string &Text : Given.OptionalInstantiations)
    if (llvm::Error E = addInstantiation(Text, /*IsOptional=*/true, Asked))
      return E;

  llvm::append_range(Asked.CUDAArchitectures, Given.Architectures);
  if (llvm::Error E = getNamedArchitectures(Asked).takeError())
    return E;
  if (llvm::Error E = readCUDAOptions(
          {Given.CUDAOptions.begin(), Given.CUDAOptions.end()}, Asked))
    return E;
  Asked.CUDAPath = Given.CUDAPath;
  Asked.HostProcessor = Given.HostProcessor;
  return llvm::Error::success();
}

} // namespace

llvm::Expected<Command> parseCommandLine(int Count, char **Arguments) {
  // LLVM keeps pointers to them.
  static Flags Given;
  cl::HideUnrelatedOptions(Given.Own);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &Out) { Out << "se-kernelc " SE_VERSION "\n"; });
  cl::ParseCommandLineOptions(Count, Arguments, Overview);

  Command Parsed{
      {}, Given.Output, Given.DependencyFile, Given.Show, Given.Kernel};
  if (Parsed.ViewName.empty() && !Parsed.KernelToShow.empty())
    return createStringError(
        "'" + Parsed.KernelToShow +
        "' is one argument too many: give one source file");
  if (llvm::Error E = readOptions(Given, Parsed.Asked))
    return E;
  return Parsed;
}

} // namespace streamexecutor::kernelc
