/// \file
/// A .npz file is a zip archive with an entry NAME.npy for each array.

#include "Array/Graph.h"
#include "IO/NpyReader.h"
#include "IO/Zip.h"
#include "streamexecutor/array/Files.h"

namespace streamexecutor {
namespace detail {
namespace {

using NamedArrays = std::map<std::string, Array>;

constexpr std::string_view Suffix = ".npy";

class NpzReader {
public:
  static Expected<NpzReader> open(const std::string &Path) {
    SE_TRY_ASSIGN(InputFile File, InputFile::open(Path));
    NpzReader Made;
    SE_TRY_ASSIGN(Made.Archive, ZipReader::open(std::move(File)));
    const std::vector<std::string> &Names = Made.Archive->getNames();
    // As in NumPy, the last of two entries of one name counts. An archive made
    // on macOS holds each file's attributes under a second name.
    for (std::size_t I = 0; I < Names.size(); ++I)
      if (Names[I].ends_with(Suffix) && !Names[I].starts_with("__MACOSX/"))
        Made.Entries[Names[I].substr(0, Names[I].size() - Suffix.size())] = I;
    if (Made.Entries.empty() && !Names.empty())
      return invalidArgument("it is a zip archive without .npy files; its "
                             "first entry is ",
                             quoteText(Names[0]));
    return Made;
  }

  Expected<Array> read(const std::string &Name) {
    auto Found = Entries.find(Name);
    if (Found == Entries.end())
      return notFound("it has no array ", quoteText(Name), "; it holds ",
                      listNames());
    auto Source = Archive->openEntry(Found->second);
    Expected<Array> Result = Source ? readNpy(**Source) : Source.takeError();
    if (!Result)
      return withContext(concat("array ", quoteText(Name)), Result.takeError());
    return Result;
  }

  Expected<NamedArrays> readAll() {
    NamedArrays Arrays;
    for (const auto &Entry : Entries) {
      SE_TRY_ASSIGN(Arrays[Entry.first], read(Entry.first));
    }
    return Arrays;
  }

private:
  std::string listNames() const {
    constexpr std::size_t MaxLength = 200;
    std::string List;
    for (const auto &Entry : Entries) {
      if (List.size() > MaxLength)
        return List + " and more";
      List += concat(List.empty() ? "" : ", ", quoteText(Entry.first));
    }
    return List.empty() ? "none" : List;
  }

  std::unique_ptr<ZipReader> Archive;
  std::map<std::string, std::size_t> Entries;
};

Error saveNpz(const std::string &Path, const NamedArrays &Arrays,
              bool IsCompressed) {
  std::vector<NewZipEntry> Entries;
  for (const auto &[Name, Elements] : Arrays) {
    if (Name.find('\0') != std::string::npos ||
        Name.size() + Suffix.size() > UINT16_MAX)
      return invalidArgument("the name ", quoteText(Name),
                             " is too long or holds a null character");
    Expected<NpyWriter> Contents = NpyWriter::create(Elements);
    if (!Contents)
      return withContext(concat("array ", quoteText(Name)),
                         Contents.takeError());
    Entries.push_back({concat(Name, Suffix), std::move(*Contents)});
  }
  SE_TRY_ASSIGN(auto File, AtomicFile::create(Path));
  SE_TRY(writeZip(*File, Entries, IsCompressed));
  return File->commit();
}

} // namespace
} // namespace detail

using namespace detail;

Array load(const AnyPath &Path, std::string_view Name) {
  Expected<NpzReader> Reader = NpzReader::open(Path.Text);
  Expected<Array> Loaded =
      Reader ? Reader->read(std::string(Name)) : Reader.takeError();
  return Loaded
             ? std::move(*Loaded)
             : makeFailed(describeUse("load", Path.Text), Loaded.takeError());
}

Expected<NamedArrays> loadz(const AnyPath &Path) {
  Expected<NpzReader> Reader = NpzReader::open(Path.Text);
  Expected<NamedArrays> Loaded =
      Reader ? Reader->readAll() : Reader.takeError();
  if (!Loaded)
    return withContext(describeUse("loadz", Path.Text), Loaded.takeError());
  return Loaded;
}

Error savez(const AnyPath &Path, const NamedArrays &Arrays) {
  return withContext(describeUse("savez", Path.Text),
                     saveNpz(Path.Text, Arrays, /*IsCompressed=*/false));
}

Error savezCompressed(const AnyPath &Path, const NamedArrays &Arrays) {
  return withContext(describeUse("savezCompressed", Path.Text),
                     saveNpz(Path.Text, Arrays, /*IsCompressed=*/true));
}

} // namespace streamexecutor
