#include "Support/DiskCache.h"

#include <chrono>
#include <filesystem>

#include "Sandbox.h"
#include "Support/Files.h"

namespace streamexecutor::test {
namespace {

using detail::DiskCache;
namespace fs = std::filesystem;

class DiskCaching : public Sandbox {
protected:
  std::vector<fs::path> listFiles() const {
    std::vector<fs::path> Files;
    for (const auto &Entry : fs::recursive_directory_iterator(place("cache")))
      if (Entry.is_regular_file())
        Files.push_back(Entry);
    return Files;
  }
};

TEST_F(DiskCaching, KeepsAnyBytes) {
  const std::string Bytes("a\0\n\xFF", 4);
  DiskCache(place("cache")).store(Bytes, Bytes + Bytes);
  DiskCache(place("cache")).store("empty", "");
  DiskCache Later(place("cache"));
  EXPECT_EQ(Later.find(Bytes), Bytes + Bytes);
  EXPECT_EQ(Later.find("empty"), "");
  EXPECT_EQ(Later.find("a"), std::nullopt);
}

TEST_F(DiskCaching, MakesItsFoldersPrivate) {
  set("SE_CACHE_DIR", place("cache"));
  DiskCache::fromSettings().store("key", "value");
  for (const char *Folder : {"cache", "cache/kernels"})
    EXPECT_EQ(fs::status(place(Folder)).permissions(), fs::perms::owner_all);
}

TEST_F(DiskCaching, DistrustsAFolderThatOthersCanWrite) {
  DiskCache Cache(place("cache"));
  Cache.store("key", "value");
  fs::permissions(place("cache"), fs::perms::others_write,
                  fs::perm_options::add);
  EXPECT_EQ(Cache.find("key"), std::nullopt);
  Cache.store("other", "value");
  EXPECT_EQ(listFiles().size(), 1);
}

TEST_F(DiskCaching, NoticesEveryCutAndEveryChangedByte) {
  DiskCache Cache(place("cache"));
  Cache.store("key", "value");
  fs::path Entry = listFiles().at(0);
  const std::string Whole = valueOf(detail::readFile(Entry));
  for (std::size_t I = 0; I < Whole.size(); ++I) {
    std::string Changed = Whole;
    Changed[I] ^= 1;
    for (const std::string &Damaged : {Whole.substr(0, I), Changed}) {
      std::ofstream(Entry, std::ios::binary) << Damaged;
      EXPECT_EQ(Cache.find("key"), std::nullopt) << Damaged;
    }
  }
  Cache.store("key", "value");
  EXPECT_EQ(Cache.find("key"), "value");
}

TEST_F(DiskCaching, KeysThatShareAFileAreToldApart) {
  DiskCache Cache(place("cache"));
  Cache.store("key", "first");
  fs::path Entry = listFiles().at(0);
  fs::remove(Entry);
  Cache.store("key2", "second");
  fs::rename(listFiles().at(0), Entry);
  EXPECT_EQ(Cache.find("key"), std::nullopt);
}

TEST_F(DiskCaching, StaysWithinItsSizeAndKeepsWhatIsUsed) {
  constexpr std::size_t Limit = DiskCache::ShardCount * 4000;
  DiskCache Cache(place("cache"), Limit);
  const std::string Value(1000, 'x');
  Cache.store("favourite", Value);
  for (int I = 0; I < 150; ++I) {
    // A file system's clock is too coarse to order these by itself.
    for (const fs::path &File : listFiles())
      fs::last_write_time(File,
                          fs::last_write_time(File) - std::chrono::hours(1));
    ASSERT_EQ(Cache.find("favourite"), Value);
    Cache.store(std::to_string(I), Value);
    ASSERT_EQ(Cache.find(std::to_string(I)), Value);
  }
  Cache.store("huge", std::string(Limit, 'x'));
  std::size_t Total = 0;
  for (const fs::path &File : listFiles())
    Total += fs::file_size(File);
  EXPECT_LE(Total, Limit);
}

TEST_F(DiskCaching, DeletesNoFileButItsOwn) {
  DiskCache Cache(place("cache"), DiskCache::ShardCount * 100);
  Cache.store("key", "first");
  fs::path Foreign = listFiles().at(0).parent_path() / "notes.txt";
  std::ofstream(Foreign) << std::string(1000, 'x');
  Cache.store("key", "second");
  EXPECT_TRUE(fs::exists(Foreign));
  EXPECT_EQ(Cache.find("key"), "second");
}

} // namespace
} // namespace streamexecutor::test
