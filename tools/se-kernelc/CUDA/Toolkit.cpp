#include "CUDA/Toolkit.h"

#include <cstdlib>

#include "llvm/ADT/SmallString.h"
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
    Text += "  (void *)&" + Instance + ",\n";
  return Text + "  nullptr};\n";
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
  return std::make_unique<Toolkit>(Programs, std::string(Scratch));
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
  if (Status == 0)
    return Error::success();
  return createStringError(llvm::Twine(Name) + " failed:\n" +
                           StringRef(Log + Why).rtrim());
}

Expected<CUDAImage> Toolkit::compile(const Options &Asked,
                                     const std::vector<std::string> &Instances,
                                     int Architecture,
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

  // The language is as wide as Clang's, and no kernel counts as unused.
  if (Error E = run("nvcc", {"-ptx", "-std=c++20", "--expt-relaxed-constexpr",
                             "--extended-lambda", "-diag-suppress=177",
                             "-Wno-deprecated-gpu-targets",
                             "-arch=compute_" + std::to_string(Architecture),
                             "-Xcompiler", "\\\"@" + getPath("flags") + "\\\"",
                             "-o", getPath("main.ptx"), getPath("main.cu")}))
    return E;

  Expected<std::string> Rule = read("main.d");
  if (!Rule)
    return Rule.takeError();
  for (std::string &File : parsePrerequisites(*Rule))
    if (!File.starts_with(Scratch))
      Dependencies.push_back(std::move(File));
  CUDAImage PTX{Architecture, {}};
  if (Error E = read("main.ptx").moveInto(PTX.Bytes))
    return E;
  return PTX;
}

Expected<CUDAImage> Toolkit::assemble(const CUDAImage &PTX, int Architecture,
                                      const std::string &Symbol) {
  std::vector<std::string> Arguments = {
      "-arch=sm_" + std::to_string(Architecture), "-o", getPath("main.cubin"),
      getPath("main.ptx")};
  if (!Symbol.empty())
    Arguments.insert(Arguments.end(), {"--verbose", "--entry=" + Symbol});
  CUDAImage Cubin{Architecture, {}};
  if (Error E = write("main.ptx", PTX.Bytes))
    return E;
  if (Error E = run("ptxas", Arguments))
    return E;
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
      std::string Number = std::to_string(Image.Architecture);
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
