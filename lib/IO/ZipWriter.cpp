/// \file
/// libzip pulls each entry from a callback, and pushes the archive to another.

#include <algorithm>
#include <cstring>
#include <deque>

#include "IO/NpyHeader.h"
#include "IO/Zip.h"
#include "IO/ZipAPI.h"

namespace streamexecutor::detail {
namespace {

/// What the two kinds of callback share. It keeps their first error, since
/// libzip can carry only a number.
class Source {
public:
  explicit Source(Error &Failure) : Failure(Failure) {}

  /// Null if memory is short. This object must outlive the result.
  zip_source_t *connect(const ZipAPI &API) {
    return API.SourceFunctionCreate(dispatch, this, nullptr);
  }

protected:
  ~Source() = default;

  virtual Expected<zip_int64_t> serve(zip_source_cmd_t Command, void *Data,
                                      zip_uint64_t Length) = 0;

private:
  static zip_int64_t dispatch(void *Self, void *Data, zip_uint64_t Length,
                              zip_source_cmd_t Command) noexcept {
    if (Command == ZIP_SOURCE_ERROR) {
      const int Codes[] = {ZIP_ER_INTERNAL, 0};
      std::memcpy(Data, Codes, sizeof(Codes));
      return sizeof(Codes);
    }
    auto &Served = *static_cast<Source *>(Self);
    Expected<zip_int64_t> Result = Served.serve(Command, Data, Length);
    if (!Served.Failure)
      Served.Failure = Result.takeError();
    return Result ? *Result : -1;
  }

  Error &Failure;
};

zip_int64_t reportSize(void *Data, std::uint64_t Size) {
  auto &Facts = *static_cast<zip_stat_t *>(Data);
  Facts.valid |= ZIP_STAT_SIZE;
  Facts.size = Size;
  return sizeof(Facts);
}

class EntrySource final : public Source {
public:
  EntrySource(Error &Failure, NpyWriter &Contents)
      : Source(Failure), Contents(Contents) {}

private:
  Expected<zip_int64_t> serve(zip_source_cmd_t Command, void *Data,
                              zip_uint64_t Length) override {
    switch (Command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
      return reportSize(Data, Contents.getByteCount());
    case ZIP_SOURCE_READ: {
      if (Unread.empty()) {
        SE_TRY_ASSIGN(Unread, Contents.next());
      }
      std::size_t Count = Unread.copy(static_cast<char *>(Data), Length);
      Unread.remove_prefix(Count);
      return Count;
    }
    default:
      return 0;
    }
  }

  NpyWriter &Contents;
  std::string_view Unread;
};

/// Looks to libzip like an empty file. Gathers its small writes.
class ArchiveSink final : public Source {
public:
  ArchiveSink(Error &Failure, AtomicFile &File) : Source(Failure), File(File) {}

private:
  Expected<zip_int64_t> serve(zip_source_cmd_t Command, void *Data,
                              zip_uint64_t Length) override {
    constexpr std::size_t GatheredBytes = 1 << 20;
    switch (Command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
      return reportSize(Data, 0);
    case ZIP_SOURCE_WRITE:
      Unwritten.append(static_cast<const char *>(Data), Length);
      if (Unwritten.size() >= GatheredBytes)
        SE_TRY(flush());
      return Length;
    case ZIP_SOURCE_TELL_WRITE:
      return Position + Unwritten.size();
    case ZIP_SOURCE_SEEK_WRITE: {
      SE_TRY(flush());
      const auto &Seek = *static_cast<zip_source_args_seek_t *>(Data);
      Position = Seek.offset + (Seek.whence == SEEK_SET   ? 0
                                : Seek.whence == SEEK_CUR ? Position
                                                          : End);
      return 0;
    }
    case ZIP_SOURCE_COMMIT_WRITE:
      SE_TRY(flush());
      return 0;
    default:
      return 0;
    }
  }

  Error flush() {
    SE_TRY(File.write(Position, Unwritten));
    Position += Unwritten.size();
    End = std::max(End, Position);
    Unwritten.clear();
    return Error::success();
  }

  AtomicFile &File;
  std::string Unwritten;
  /// Where `Unwritten` belongs.
  std::uint64_t Position = 0;
  std::uint64_t End = 0;
};

Error addEntry(const ZipAPI &API, zip_t *Archive, const std::string &Name,
               Source &Contents, bool IsCompressed) {
  // NumPy's level; libzip's own is much slower.
  constexpr int DeflateLevel = 6;
  zip_source_t *Connected = Contents.connect(API);
  zip_int64_t Index =
      API.FileAdd(Archive, Name.c_str(), Connected, ZIP_FL_ENC_UTF_8);
  if (Index < 0) {
    API.SourceFree(Connected);
    return invalidArgument("cannot add ", quoteText(Name), ": ",
                           API.Strerror(Archive),
                           "; a name must be printable UTF-8");
  }
  if (API.SetFileCompression(Archive, Index,
                             IsCompressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                             IsCompressed ? DeflateLevel : 0) != 0)
    return internalError("libzip failed: ", API.Strerror(Archive));
  return Error::success();
}

} // namespace

Error writeZip(AtomicFile &File, std::span<NewZipEntry> Entries,
               bool IsCompressed) {
  SE_TRY_ASSIGN(const ZipAPI *API, ZipAPI::get());
  // libzip writes no archive without entries, which is one blank end record.
  if (Entries.empty())
    return File.write(0, std::string("PK\5\6").append(18, '\0'));

  Error Failure;
  ArchiveSink Sink(Failure, File);
  std::deque<EntrySource> Sources;
  zip_source_t *Connected = Sink.connect(*API);
  std::unique_ptr<zip_t, decltype(ZipAPI::Discard)> Archive(
      API->OpenFromSource(Connected, ZIP_CREATE | ZIP_TRUNCATE, nullptr),
      API->Discard);
  if (!Archive) {
    API->SourceFree(Connected);
    return internalError("libzip could not start an archive");
  }
  for (NewZipEntry &Each : Entries)
    SE_TRY(addEntry(*API, Archive.get(), Each.Name,
                    Sources.emplace_back(Failure, Each.Contents),
                    IsCompressed));
  // Closing does all the work, and frees the archive if it succeeds.
  if (API->Close(Archive.get()) == 0)
    std::ignore = Archive.release();
  else if (!Failure)
    return internalError("libzip failed: ", API->Strerror(Archive.get()));
  return Failure;
}

} // namespace streamexecutor::detail
