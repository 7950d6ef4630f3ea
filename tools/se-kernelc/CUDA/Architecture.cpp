#include "CUDA/Architecture.h"

#include <map>
#include <set>

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

using llvm::StringRef;

/// False for the headers of Clang, this library, the prelude and the toolkit.
bool isUsersFile(const Options &Asked, StringRef Path) {
  if (Path == Asked.SourcePath)
    return true;
  if (Path.starts_with(Asked.ClangResourceFolder) ||
      Path.contains("streamexecutor/device/"))
    return false;
  while (!(Path = llvm::sys::path::parent_path(Path)).empty())
    if (llvm::sys::fs::exists(Path + "/cuda_runtime.h"))
      return false;
  return true;
}

} // namespace

llvm::Expected<Architecture> Architecture::parse(StringRef Text) {
  StringRef Rest = Text.trim();
  if (Rest == "native" || Rest == "all" || Rest == "all-major")
    return llvm::createStringError(
        "the CUDA architecture '" + Rest +
        "' is not supported: name each by its number, such as 80 and 90");
  Architecture Parsed;
  Rest.consume_front("sm_");
  Parsed.WantsPTX = !Rest.consume_back("-real");
  Parsed.WantsMachineCode = !Parsed.WantsPTX || !Rest.consume_back("-virtual");
  if (Rest.consumeInteger(10, Parsed.Number) || Parsed.Number < 10 ||
      !(Rest.empty() || Rest == "a" || Rest == "f"))
    return llvm::createStringError("'" + Text +
                                   "' is not a CUDA architecture, such as 90, "
                                   "90a, 90-real or 90-virtual");
  Parsed.Suffix = Rest;
  return Parsed;
}

llvm::Expected<std::vector<Architecture>>
getNamedArchitectures(const Options &Asked) {
  std::map<std::pair<int, std::string>, Architecture> Sorted;
  for (const std::string &Text : Asked.CUDAArchitectures) {
    llvm::Expected<Architecture> Next = Architecture::parse(Text);
    if (!Next)
      return Next.takeError();
    Architecture &Known =
        Sorted.try_emplace({Next->Number, Next->Suffix}, *Next).first->second;
    Known.WantsMachineCode |= Next->WantsMachineCode;
    Known.WantsPTX |= Next->WantsPTX;
  }
  std::vector<Architecture> Named;
  Named.reserve(Sorted.size());
  for (const auto &Entry : Sorted)
    Named.push_back(Entry.second);
  return Named;
}

bool mentionsArchitecture(const Options &Asked, const Program &Source) {
  if (Asked.Dialect != Language::CUDA)
    return false;
  auto Mentions = [](StringRef Text) { return Text.contains("__CUDA_ARCH__"); };
  for (const std::string &Path :
       std::set(Source.Dependencies.begin(), Source.Dependencies.end()))
    if (auto File = llvm::MemoryBuffer::getFile(Path);
        File && Mentions((*File)->getBuffer()) && isUsersFile(Asked, Path))
      return true;
  return llvm::any_of(Asked.Defines, Mentions);
}

} // namespace streamexecutor::kernelc
