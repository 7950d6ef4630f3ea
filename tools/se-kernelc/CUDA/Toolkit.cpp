#include "CUDA/Toolkit.h"

#include <cstdlib>

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

namespace streamexecutor::kernelc {
namespace {

using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

/// The folder that holds nvcc, or nothing.
std::string findPrograms(const std::string &Root) {
  return fs::can_execute(Root + "/bin/nvcc") ? Root + "/bin" : "";
}

std::string searchForPrograms() {
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *Root = std::getenv(Variable); Root && *Root)
      if (std::string Found = findPrograms(Root); !Found.empty())
        return Found;
  if (auto OnPath = llvm::sys::findProgramByName("nvcc"))
    return llvm::sys::path::parent_path(*OnPath).str();
  std::string Usual = findPrograms("/usr/local/cuda");
  return Usual.empty() ? findPrograms("/opt/cuda") : Usual;
}

/// One argument in a response file of GCC or Clang.
std::string quote(StringRef Argument) {
  std::string Quoted = "\"";
  for (char Letter : Argument) {
    if (Letter == '"' || Letter == '\\')
      Quoted += '\\';
    Quoted += Letter;
  }
  return Quoted + "\"\n";
}

/// The prerequisites of the one rule in a dependency file.
std::vector<std::string> parsePrerequisites(StringRef Rule) {
  std::vector<std::string> Files(1);
  for (Rule = Rule.split(':').second; !Rule.empty(); Rule = Rule.drop_front()) {
    if (Rule.starts_with("\\ ") || Rule.starts_with("\\#") ||
        Rule.starts_with("$$")) {
      Rule = Rule.drop_front();
      Files.back() += Rule.front();
    } else if (Rule[0] == ' ' || Rule[0] == '\n' || Rule.starts_with("\\\n")) {
      Files.emplace_back();
    } else {
      Files.back() += Rule.front();
    }
  }
  std::erase(Files, "");
  return Files;
}

/// A file that includes the source. Taking its address instantiates a kernel.
Expected<std::string> makeMainFile(const std::string &SourcePath,
                                   const std::vector<std::string> &Instances) {
  llvm::SmallString<256> Path(SourcePath);
  if (std::error_code Failure = fs::make_absolute(Path))
    return llvm::createFileError(SourcePath, Failure);
  // nvcc names anonymous namespaces after the first definition, which must not
  // vary with the architecture.
  std::string Text = "void seFirstDefinition() {}\n";
  Text += Path.find('"') == StringRef::npos
              ? ("#include \"" + Path + "\"\n").str()
              : ("#include <" + Path + ">\n").str();
  Text += "void *SEKernelInstances[] = {\n";
  for (const std::string &Instance : Instances)
    Text += "#line 1 \"<instantiation>\"\n  (void *)&" + Instance + ",\n";
  return Text + "  nullptr};\n";
}

/// What nvcc would hand on to ptxas, if it went further than PTX.
std::vector<std::string>
getAssemblerOptions(const std::vector<std::string> &ForNVCC) {
  std::vector<std::string> Chosen;
  for (std::size_t I = 0; I < ForNVCC.size(); ++I) {
    StringRef Name = StringRef(ForNVCC[I]).split('=').first.ltrim('-');
    auto TakeValue = [&]() -> StringRef {
      StringRef Value = StringRef(ForNVCC[I]).split('=').second;
      return Value.empty() && I + 1 < ForNVCC.size() ? StringRef(ForNVCC[++I])
                                                     : Value;
    };
    if (Name == "lineinfo" || Name == "generate-line-info")
      Chosen.emplace_back("--generate-line-info");
    else if (Name == "G" || Name == "device-debug")
      Chosen.insert(Chosen.end(),
                    {"-g", "--dont-merge-basicblocks", "--return-at-end"});
    else if (Name == "maxrregcount" || Name == "fmad")
      Chosen.push_back("--" + Name.str() + "=" + TakeValue().str());
    else if (Name == "Xptxas" || Name == "ptxas-options")
      for (StringRef Option : llvm::split(TakeValue(), ','))
        Chosen.push_back(Option.str());
  }
  return Chosen;
}

} // namespace

Expected<std::unique_ptr<Toolkit>> Toolkit::find(const Options &Asked) {
  bool IsNamed = !Asked.CUDAPath.empty();
  std::string Programs =
      IsNamed ? findPrograms(Asked.CUDAPath) : searchForPrograms();
  if (Programs.empty() && IsNamed)
    return createStringError("there is no bin/nvcc in '" + Asked.CUDAPath +
                             "'; name the root folder of a CUDA toolkit");
  if (Programs.empty())
    return nullptr;
  llvm::SmallString<128> Scratch;
  if (std::error_code Why = fs::createUniqueDirectory("se-kernelc", Scratch))
    return createStringError(
        "cannot make a temporary folder: " + Why.message() + "; check TMPDIR");
  return std::make_unique<Toolkit>(Programs, std::string(Scratch), Asked);
}

Toolkit::Toolkit(std::string Programs, std::string Scratch,
                 const Options &Asked)
    : Programs(std::move(Programs)), Scratch(std::move(Scratch)),
      SourcePath(Asked.SourcePath) {
  if (Asked.Dialect == Language::CUDA)
    AssemblerOptions = getAssemblerOptions(Asked.CUDAOptions);
}

Toolkit::~Toolkit() {
  if (std::error_code Why = fs::remove_directories(Scratch))
    llvm::errs() << "cannot remove " << Scratch << ": " << Why.message()
                 << '\n';
}

std::string Toolkit::getPath(const std::string &Name) const {
  return Scratch + "/" + Name;
}

std::string Toolkit::findProgram(const char *Name) const {
  if (std::string Beside = Programs + "/" + Name; fs::can_execute(Beside))
    return Beside;
  auto OnPath = llvm::sys::findProgramByName(Name);
  return OnPath ? *OnPath : "";
}

Error Toolkit::write(const std::string &Name,
                     const std::string &Content) const {
  return llvm::writeToOutput(getPath(Name), [&](llvm::raw_ostream &Out) {
    Out << Content;
    return Error::success();
  });
}

Expected<std::string> Toolkit::read(const std::string &Name) const {
  auto Buffer = llvm::MemoryBuffer::getFile(getPath(Name));
  if (!Buffer)
    return llvm::createFileError(getPath(Name), Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

std::string Toolkit::hideScratchFiles(StringRef Printed) const {
  auto Replace = [](StringRef Text, StringRef From, StringRef To) {
    return llvm::join(llvm::SmallVector<StringRef>(llvm::split(Text, From)),
                      To);
  };
  std::string Main = getPath("main.cu");
  llvm::SmallVector<StringRef> Lines(llvm::split(Printed, '\n'));
  llvm::erase_if(Lines, [&](StringRef Line) {
    return Line.contains(" from " + Main + ":");
  });
  return Replace(Replace(llvm::join(Lines, "\n"), Main + '"', SourcePath + '"'),
                 getPath("main.ptx"), "<PTX of " + SourcePath + ">");
}

Error Toolkit::run(const char *Name,
                   const std::vector<std::string> &Arguments) {
  std::string Program = findProgram(Name);
  if (Program.empty())
    return createStringError("the CUDA toolkit in '" + Programs + "' has no " +
                             Name + "; install it");
  std::vector<StringRef> Line{Program};
  Line.insert(Line.end(), Arguments.begin(), Arguments.end());
  // A redirection does not truncate its file.
  if (Error E = write("log", ""))
    return E;
  std::string LogPath = getPath("log");
  std::string Why;
  int Status = llvm::sys::ExecuteAndWait(Program, Line, std::nullopt,
                                         {"", LogPath, LogPath}, 0, 0, &Why);
  if (Error E = read("log").moveInto(Log))
    return E;
  Log = hideScratchFiles(Log);
  if (Status == 0)
    return Error::success();
  return createStringError(llvm::Twine(Name) + " failed:\n" +
                           StringRef(Log + Why).rtrim());
}

Expected<CUDAImage> Toolkit::compile(const Options &Asked,
                                     const std::vector<std::string> &Instances,
                                     const Architecture &Target,
                                     std::vector<std::string> &Dependencies) {
  // nvcc splits its arguments at commas and passes them through a shell, so
  // the user's text reaches the preprocessor only in files.
  std::string Flags = "-MMD -MT x -MF " + quote(getPath("main.d"));
  for (const std::string &Folder : Asked.IncludeFolders)
    Flags += quote("-I" + Folder);
  for (const std::string &Define : Asked.Defines)
    Flags += quote("-D" + Define);
  Expected<std::string> Main = makeMainFile(Asked.SourcePath, Instances);
  if (!Main)
    return Main.takeError();
  if (Error E =
          llvm::joinErrors(write("main.cu", *Main), write("flags", Flags)))
    return E;

  // The language is as wide as Clang's, no kernel counts as unused (177), and
  // older kernels may use volatile as C++20 deprecates (the rest).
  std::vector<std::string> Arguments = {"-ptx",
                                        "-std=c++" + Asked.CUDAStandard,
                                        "--expt-relaxed-constexpr",
                                        "--extended-lambda",
                                        "-diag-suppress=177,3010,3012,3013",
                                        "-Wno-deprecated-gpu-targets",
                                        "-arch=compute_" + Target.getName(),
                                        "-Xcompiler",
                                        "\\\"@" + getPath("flags") + "\\\"",
                                        "-o",
                                        getPath("main.ptx"),
                                        getPath("main.cu")};
  llvm::append_range(Arguments, Asked.CUDAOptions);
  if (Error E = run("nvcc", Arguments))
    return E;

  Expected<std::string> Rule = read("main.d");
  if (!Rule)
    return Rule.takeError();
  for (std::string &File : parsePrerequisites(*Rule))
    if (!File.starts_with(Scratch))
      Dependencies.push_back(std::move(File));
  CUDAImage PTX{Target, {}};
  if (Error E = read("main.ptx").moveInto(PTX.Bytes))
    return E;
  return PTX;
}

Expected<CUDAImage> Toolkit::assemble(const CUDAImage &PTX,
                                      const Architecture &Target,
                                      const std::string &Symbol) {
  std::vector<std::string> Arguments = {"-arch=sm_" + Target.getName(), "-o",
                                        getPath("main.cubin"),
                                        getPath("main.ptx")};
  llvm::append_range(Arguments, AssemblerOptions);
  if (!Symbol.empty())
    Arguments.insert(Arguments.end(), {"--verbose", "--entry=" + Symbol});
  CUDAImage Cubin{Target, {}};
  if (Error E = write("main.ptx", PTX.Bytes))
    return E;
  if (Error E = run("ptxas", Arguments))
    return E;
  // The user may have asked for a report.
  if (Symbol.empty() && !AssemblerOptions.empty())
    llvm::errs() << Log;
  if (Error E = read("main.cubin").moveInto(Cubin.Bytes))
    return E;
  return Cubin;
}

Expected<std::string> Toolkit::makeFatbin(const std::vector<CUDAImage> &Cubins,
                                          const std::vector<CUDAImage> &Texts) {
  std::vector<std::string> Arguments = {"-64", "--create=" + getPath("fatbin")};
  for (const auto &[Kind, Images] :
       {std::pair("elf", &Cubins), std::pair("ptx", &Texts)})
    for (const CUDAImage &Image : *Images) {
      std::string Number = Image.Target.getName();
      std::string Name = Number + "." + Kind;
      if (Error E = write(Name, Image.Bytes))
        return E;
      Arguments.push_back((llvm::Twine("--image3=kind=") + Kind +
                           ",sm=" + Number + ",file=" + getPath(Name))
                              .str());
    }
  if (Error E = run("fatbinary", Arguments))
    return E;
  return read("fatbin");
}

Expected<std::string> Toolkit::disassemble(const CUDAImage &Cubin) {
  // cuobjdump is no alternative: it runs nvdisasm.
  if (findProgram("nvdisasm").empty())
    return createStringError(
        "SASS needs NVIDIA's nvdisasm, which is neither in '" + Programs +
        "' nor on the PATH; install the toolkit's cuda-nvdisasm package");
  if (Error E = write("main.cubin", Cubin.Bytes))
    return E;
  if (Error E = run("nvdisasm", {"--print-code", getPath("main.cubin")}))
    return E;
  return Log;
}

} // namespace streamexecutor::kernelc
