#include "cuda/nvrtc/Reflection.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>

#include "Support/Errors.h"
#include "Support/Files.h"
#include "Support/Settings.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "cuda/nvrtc/NVRTCSource.h"

namespace streamexecutor::detail {
namespace {

namespace fs = std::filesystem;

/// From `Start` up to the next `End`; empty if there is no `Start`.
std::string_view cut(std::string_view Text, std::string_view Start,
                     std::string_view End) {
  std::size_t At = Text.find(Start);
  if (At == std::string_view::npos)
    return {};
  return Text.substr(At, Text.find(End, At + Start.size()) - At);
}

/// The number before the first `Unit`, or 0.
std::size_t readAmount(std::string_view Text, std::string_view Unit) {
  std::size_t End = Text.find(Unit);
  std::size_t Amount = 0;
  if (End != std::string_view::npos)
    std::from_chars(Text.data() + Text.rfind(' ', End - 1) + 1,
                    Text.data() + End, Amount);
  return Amount;
}

Error makeNoMachineCodeError(std::string_view Operation) {
  return unavailable(Operation, ": NVRTC made only PTX, as it does for a GPU "
                                "that is newer than it; install a newer NVRTC");
}

Expected<std::string> findDisassembler(const std::string &NVRTCPath) {
  std::vector<std::string> Roots = listToolkitRoots(NVRTCPath);
  std::vector<std::string> Folders = getFoldersFromEnvironment("PATH");
  for (const std::string &Root : Roots)
    Folders.push_back(fs::path(Root) / "bin");
  for (const std::string &Folder : Folders)
    if (std::string Path = Folder + "/nvdisasm";
        access(Path.c_str(), X_OK) == 0)
      return Path;
  return unavailable("getSASS: nvdisasm is not installed: it was not found in ",
                     absl::StrJoin(Folders, ", "),
                     "; install the CUDA toolkit or the pip package "
                     "nvidia-cuda-nvdisasm, or add its folder to PATH");
}

/// Both of the program's outputs go to the file `Output`.
Error run(std::vector<std::string> Words, const std::string &Output) {
  std::vector<char *> Arguments;
  for (std::string &Word : Words)
    Arguments.push_back(Word.data());
  Arguments.push_back(nullptr);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_addopen(&Actions, STDOUT_FILENO, Output.c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&Actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t Child = 0;
  int Failure = posix_spawn(&Child, Arguments[0], &Actions, nullptr,
                            Arguments.data(), environ);
  posix_spawn_file_actions_destroy(&Actions);
  if (Failure)
    return unavailable("getSASS: cannot run ", Words[0], ": ",
                       std::generic_category().message(Failure));
  // The output tells how it went: a process that ignores SIGCHLD gets no
  // status.
  while (waitpid(Child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return Error::success();
}

} // namespace

Expected<KernelResources> readResources(const CompiledSource &Code,
                                        const std::string &Symbol) {
  if (Code.Binary.empty())
    return makeNoMachineCodeError("getResources");
  std::string_view Said =
      cut(Code.Statistics, concat("entry function '", Symbol, "'"),
          "entry function");
  std::string_view Frame =
      cut(Said, concat("properties for ", Symbol, "\n"), "properties for");
  if (Frame.empty())
    return unavailable("getResources: the assembler did not describe ", Symbol);
  return KernelResources{
      static_cast<std::int64_t>(readAmount(Said, " registers")),
      readAmount(Said, " bytes smem"), readAmount(Frame, " bytes stack frame"),
      readAmount(Frame, " bytes spill stores"),
      readAmount(Frame, " bytes spill loads")};
}

Expected<std::string> disassembleKernel(const CompiledSource &Code,
                                        const std::string &Symbol,
                                        const std::string &NVRTCPath) {
  if (Code.Binary.empty())
    return makeNoMachineCodeError("getSASS");
  SE_TRY_ASSIGN(std::string Tool, findDisassembler(NVRTCPath));
  std::error_code Failure;
  std::string Folder = fs::temp_directory_path(Failure) / "se-sass-XXXXXX";
  if (Failure || !mkdtemp(Folder.data()))
    return unavailable("getSASS: cannot make a temporary folder; set TMPDIR");
  const absl::Cleanup Remover = [&] { fs::remove_all(Folder, Failure); };

  std::string Cubin = Folder + "/code.cubin";
  if (!(std::ofstream(Cubin, std::ios::binary) << Code.Binary << std::flush))
    return unavailable("getSASS: cannot write ", Cubin);
  SE_TRY(run({Tool, "--print-code", Cubin}, Folder + "/output"));
  SE_TRY_ASSIGN(std::string Output, readFile(Folder + "/output"));
  std::string_view Kernel =
      cut(Output, concat(".text.", Symbol, ":\n"), "\n//-----");
  if (Kernel.empty())
    return unavailable("getSASS: ", Tool, " gave no code for ", Symbol, ":\n",
                       Output.substr(0, 1024));
  return std::string(Kernel);
}

} // namespace streamexecutor::detail
