#include "OutputFiles.h"

#include <set>
#include <tuple>
#include <unistd.h>

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace streamexecutor::kernelc {
namespace {

namespace fs = llvm::sys::fs;

std::error_code writeBeside(const OutputFile &File,
                            llvm::SmallString<256> &Temporary) {
  if (fs::is_directory(File.Path))
    return std::make_error_code(std::errc::is_a_directory);
  llvm::SmallString<256> Folder = llvm::sys::path::parent_path(File.Path);
  if (!Folder.empty())
    if (std::error_code Failure = fs::create_directories(Folder))
      return Failure;

  // Not createUniqueFile, which would also replace each % of the path.
  Temporary = File.Path + "." + std::to_string(getpid()) + ".tmp";
  std::error_code Failure;
  llvm::raw_fd_ostream Out(Temporary, Failure);
  if (Failure)
    return Failure;
  Out << File.Bytes;
  Out.close();
  Failure = Out.error();
  Out.clear_error();
  return Failure;
}

std::string escapeForMake(const std::string &Path) {
  llvm::SmallString<256> Absolute(Path);
  // Build tools shorten "link/.." as text, which may name another folder.
  if (Path.find("..") == std::string::npos || fs::real_path(Path, Absolute)) {
    Absolute = Path;
    if (!fs::make_absolute(Absolute))
      llvm::sys::path::remove_dots(Absolute);
  }
  std::string Escaped;
  for (char C : Absolute) {
    if (C == ' ' || C == '#' || C == '$')
      Escaped += C == '$' ? '$' : '\\';
    Escaped += C;
  }
  return Escaped;
}

} // namespace

llvm::Error writeAllOrNone(const std::vector<OutputFile> &Files) {
  std::vector<llvm::SmallString<256>> Temporaries(Files.size());
  auto CleanUp = llvm::make_scope_exit([&] {
    for (const auto &Temporary : Temporaries)
      std::ignore = fs::remove(Temporary);
  });
  auto Describe = [](const OutputFile &File, std::error_code Failure) {
    return llvm::createStringError("cannot write '" + File.Path +
                                   "': " + Failure.message());
  };
  for (std::size_t I = 0; I < Files.size(); ++I)
    if (std::error_code Failure = writeBeside(Files[I], Temporaries[I]))
      return Describe(Files[I], Failure);
  for (std::size_t I = 0; I < Files.size(); ++I) {
    if (std::error_code Failure = fs::rename(Temporaries[I], Files[I].Path)) {
      // New files must not be mixed with old ones.
      for (std::size_t Done = 0; Done < I; ++Done)
        std::ignore = fs::remove(Files[Done].Path);
      return Describe(Files[I], Failure);
    }
  }
  return llvm::Error::success();
}

std::string formatDependencies(const std::string &Target,
                               const std::vector<std::string> &Dependencies) {
  std::set<std::string> Unique;
  for (const std::string &Path : Dependencies)
    Unique.insert(escapeForMake(Path));
  std::string Rule = escapeForMake(Target) + ":";
  for (const std::string &Path : Unique)
    Rule += " \\\n  " + Path;
  return Rule + "\n";
}

} // namespace streamexecutor::kernelc
