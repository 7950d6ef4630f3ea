#include <algorithm>

#include "IO/Zip.h"
#include "IO/ZipAPI.h"

namespace streamexecutor::detail {
namespace {

class EntrySource final : public ByteSource {
public:
  EntrySource(const ZipAPI &API, zip_t *Archive, const zip_stat_t &Facts)
      : API(API), Archive(Archive), Facts(Facts), File(nullptr, API.Fclose) {}

  std::uint64_t getSize() const override { return Facts.size; }
  bool isRandomAccess() const override { return false; }

  Error read(std::uint64_t Offset, std::span<std::byte> Into) override {
    SE_TRY(seek(Offset));
    return readNext(Into);
  }

  /// Only unpacking shows an entry's true size. That is done twice only where
  /// the claim is far beyond the bytes present, and such data unpacks quickly.
  Error confirmSize() override {
    constexpr std::uint64_t TrustedRatio = 4;
    return Facts.size / TrustedRatio < Facts.comp_size ? Error::success()
                                                       : finish();
  }

  /// libzip compares the checksum on reaching the end.
  Error finish() override {
    SE_TRY(seek(Facts.size));
    std::byte Extra{};
    zip_int64_t Count = API.Fread(File.get(), &Extra, 1);
    if (Count > 0)
      return invalidArgument("it is damaged: it holds more than the ",
                             Facts.size, " bytes that the archive lists");
    return Count < 0 ? describeDamage() : Error::success();
  }

private:
  Error describeDamage() const {
    return invalidArgument("it is damaged: ", API.FileStrerror(File.get()));
  }

  Error readNext(std::span<std::byte> Into) {
    while (!Into.empty()) {
      zip_int64_t Count = API.Fread(File.get(), Into.data(), Into.size());
      if (Count < 0)
        return describeDamage();
      if (Count == 0)
        return invalidArgument("it is truncated: the archive lists ",
                               Facts.size, " bytes, but it holds ", Position);
      Into = Into.subspan(Count);
      Position += Count;
    }
    return Error::success();
  }

  Error seek(std::uint64_t Offset) {
    if (!File || Offset < Position) {
      File.reset();
      File.reset(API.FopenIndex(Archive, Facts.index, 0));
      Position = 0;
      if (!File)
        return invalidArgument("it cannot be unpacked: ",
                               API.Strerror(Archive));
    }
    constexpr std::uint64_t MaxSkipBytes = 256 << 10;
    std::vector<std::byte> Skipped;
    while (Position < Offset) {
      Skipped.resize(std::min(Offset - Position, MaxSkipBytes));
      SE_TRY(readNext(Skipped));
    }
    return Error::success();
  }

  const ZipAPI &API;
  zip_t *Archive;
  zip_stat_t Facts;
  std::unique_ptr<zip_file_t, decltype(ZipAPI::Fclose)> File;
  std::uint64_t Position = 0;
};

class OpenArchive final : public ZipReader {
public:
  OpenArchive(const ZipAPI &API, zip_t *Archive)
      : API(API), Archive(Archive, API.Discard) {}

  /// Entries that claim more than the file together, lie or overlap.
  Error list(std::uint64_t FileBytes) {
    std::uint64_t Unclaimed = FileBytes;
    Entries.resize(API.GetNumEntries(Archive.get(), 0));
    for (zip_stat_t &Facts : Entries) {
      if (API.StatIndex(Archive.get(), Names.size(), 0, &Facts) != 0)
        return invalidArgument("it is damaged: ", API.Strerror(Archive.get()));
      if (Facts.comp_size > Unclaimed)
        return invalidArgument(
            "it is damaged: its entries claim more than its ", FileBytes,
            " bytes");
      Unclaimed -= Facts.comp_size;
      Names.emplace_back(Facts.name);
    }
    return Error::success();
  }

  const std::vector<std::string> &getNames() const override { return Names; }

  Expected<std::unique_ptr<ByteSource>> openEntry(std::size_t Index) override {
    const zip_stat_t &Facts = Entries[Index];
    if (Facts.comp_method == ZIP_CM_STORE && Facts.size > Facts.comp_size)
      return invalidArgument("it is truncated: the archive lists ", Facts.size,
                             " bytes, but it holds ", Facts.comp_size);
    return std::make_unique<EntrySource>(API, Archive.get(), Facts);
  }

private:
  const ZipAPI &API;
  std::unique_ptr<zip_t, decltype(ZipAPI::Discard)> Archive;
  std::vector<zip_stat_t> Entries;
  std::vector<std::string> Names;
};

Error describeOpenFailure(const ZipAPI &API, int Code) {
  if (Code == ZIP_ER_NOZIP)
    return invalidArgument("it is truncated, or not a .npz file; a .npy file "
                           "is read by load without a name");
  zip_error_t Problem;
  API.ErrorInitWithCode(&Problem, Code);
  Error Result = invalidArgument("it is truncated or damaged: ",
                                 API.ErrorStrerror(&Problem));
  API.ErrorFini(&Problem);
  return Result;
}

} // namespace

Expected<std::unique_ptr<ZipReader>> ZipReader::open(InputFile File) {
  SE_TRY_ASSIGN(const ZipAPI *API, ZipAPI::get());
  // Older versions of libzip take this for an archive without entries.
  if (File.getSize() == 0)
    return invalidArgument("it is empty");
  int Code = ZIP_ER_OK;
  zip_t *Archive = API->Fdopen(File.getDescriptor().get(), 0, &Code);
  if (!Archive)
    return describeOpenFailure(*API, Code);
  // On success, libzip has closed it.
  File.getDescriptor().release();
  auto Reader = std::make_unique<OpenArchive>(*API, Archive);
  SE_TRY(Reader->list(File.getSize()));
  return Reader;
}

} // namespace streamexecutor::detail
