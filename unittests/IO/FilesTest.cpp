/// \file
/// Loading and saving on each device, and what a failed save leaves behind.
/// test_files.py compares the formats with NumPy's.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

#include "Array/ArrayTest.h"
#include "IO/InputFile.h"
#include "IO/NpyReader.h"

namespace streamexecutor::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class Files : public ArrayTest {
protected:
  void SetUp() override {
    ArrayTest::SetUp();
    // A death test's child has to find its parent's folder.
    Folder = fs::absolute("files-" + GetParam().PlatformName +
                          std::to_string(GetParam().Index.value_or(0)));
    fs::remove_all(Folder);
    fs::create_directory(Folder);
    Path = Folder / "a.npy";
  }
  void TearDown() override {
    fs::remove_all(Folder);
    ArrayTest::TearDown();
  }

  std::set<std::string> listFolder() const {
    std::set<std::string> Names;
    for (const fs::directory_entry &Entry : fs::directory_iterator(Folder))
      Names.insert(Entry.path().filename());
    return Names;
  }

  void expectOnlyTheOldFile() const {
    EXPECT_EQ(integersOf(load(Path)), (Integers{0, 1, 2}));
    EXPECT_THAT(listFolder(), testing::ElementsAre("a.npy"));
  }

  fs::path Folder;
  fs::path Path;
};
SE_TEST_ON_EVERY_DEVICE(Files);

/// Acts like a disk with room for 100 kB.
class SmallDisk {
public:
  explicit SmallDisk(void (*OnFull)(int))
      : OldHandler(std::signal(SIGXFSZ, OnFull)) {
    getrlimit(RLIMIT_FSIZE, &OldLimit);
    rlimit Small = {100000, OldLimit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &Small);
  }
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &OldLimit);
    std::signal(SIGXFSZ, OldHandler);
  }

private:
  void (*OldHandler)(int);
  rlimit OldLimit = {};
};

TEST_P(Files, ArraysOfManyPiecesMakeTheRoundTrip) {
  for (std::int64_t Count : {0, 1, 257, 1200007}) {
    Integers Values = makeNumbers(Count);
    ASSERT_OK(save(Path, asArray(Values)));
    EXPECT_EQ(fs::file_size(Path), 128 + (8 * Count));
    Array Loaded = load(Path);
    EXPECT_EQ(Loaded.getDevice(), device());
    EXPECT_TRUE(integersOf(Loaded) == Values) << Count;
  }
}

TEST_P(Files, EveryPieceOfABigEndianFileIsSwapped) {
  constexpr int Count = 1300021;
  std::string Text =
      "{'descr': '>i4', 'fortran_order': False, 'shape': (1300021,)}\n";
  Text = "\x93NUMPY\1\0"s + static_cast<char>(Text.size()) + '\0' + Text;
  for (int I = 0; I < Count; ++I)
    for (int Shift = 24; Shift >= 0; Shift -= 8)
      Text += static_cast<char>(I >> Shift);
  std::ofstream(Path) << Text;
  Integers Found = integersOf(load(Path));
  ASSERT_EQ(Found.size(), Count);
  for (int I = 0; I < Count; ++I)
    ASSERT_EQ(Found[I], I);
}

TEST_P(Files, ViewsAndPendingArraysAreSavedAsTheyRead) {
  Array A = iota({2, 3});
  auto Reload = [&](const Array &Saved) {
    endTestIfError(save(Path, Saved));
    return load(Path);
  };
  EXPECT_TRUE(holds(Reload(A(1)), 3, {3, 4, 5}));
  EXPECT_TRUE(holds(Reload(A(1, 1)), {}, {4}));
  EXPECT_TRUE(holds(Reload(transpose(A)), {3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(holds(Reload(flip(A, 1)), {2, 3}, {2, 1, 0, 5, 4, 3}));
  EXPECT_TRUE(holds(Reload(A + A), {2, 3}, {0, 2, 4, 6, 8, 10}));
}

TEST_P(Files, AViewIsSavedWithoutAWholeCopy) {
  // Each row is a piece and a bit.
  constexpr std::int64_t Columns = (1 << 20) + 31;
  Array Rows = broadcastTo(flip(iota(Columns)), {3, Columns});
  Meter Used(device());
  ASSERT_OK(save(Path, Rows));
  EXPECT_LE(Used.getPeakAddedBytes(), 8 * MiB);
  Integers Found = integersOf(load(Path));
  ASSERT_EQ(Found.size(), 3 * Columns);
  for (std::int64_t I = 0; I < 3 * Columns; ++I)
    if (Found[I] != Columns - 1 - (I % Columns))
      FAIL() << "at " << I;
}

TEST_P(Files, TheReaderCanTakeSomeOfTheRows) {
  ASSERT_OK(save(Path, iota({4, 2})));
  detail::InputFile File = valueOf(detail::InputFile::open(Path));
  detail::NpyHeader Header = valueOf(detail::readNpyHeader(File));
  Header.Extents = {2, 2};
  Header.DataOffset += 2 * sizeof(std::int64_t);
  EXPECT_TRUE(holds(valueOf(detail::readNpyElements(File, Header)), {2, 2},
                    {2, 3, 4, 5}));
}

TEST_P(Files, AnArrayThatCannotBeSavedLeavesTheOldFile) {
  ASSERT_OK(save(Path, iota(3)));
  EXPECT_THAT(save(Path, zeros(3, DType::BFloat16)),
              failsWith("a.npy", "bfloat16", "astype"));
  EXPECT_THAT(save(Path, reshape(iota(3), 2)), failsWith("a.npy", "reshape"));
  EXPECT_THAT(save(Path, take(iota(3), asArray({77}))), failsWith("77"));
  expectOnlyTheOldFile();
}

TEST_P(Files, AFullDiskLeavesTheOldFile) {
  ASSERT_OK(save(Path, iota(3)));
  Array Large = iota(300007);
  {
    SmallDisk Full(SIG_IGN);
    EXPECT_THAT(save(Path, Large), failsWith("a.npy", "File too large"));
    EXPECT_THAT(save(Folder / "new.npy", Large), failsWith("File too large"));
#ifdef SE_WITH_ZIP
    EXPECT_THAT(savez(Path, {{"x", Large}}), failsWith("File too large"));
    EXPECT_THAT(savezCompressed(Path, {{"x", Large}}),
                failsWith("File too large"));
#endif
  }
  expectOnlyTheOldFile();
}

TEST_P(Files, AKilledProcessLeavesTheOldFile) {
  ASSERT_OK(save(Path, iota(3)));
  Array Large = iota(300007);
  auto DieWhileSaving = [&] {
    SmallDisk Fatal([](int /*Signal*/) { raise(SIGKILL); });
    consumeError(save(Path, Large));
  };
  EXPECT_EXIT(DieWhileSaving(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(integersOf(load(Path)), (Integers{0, 1, 2}));
  // Without unnamed files, a part of the new one has to stay.
  if (detail::Descriptor(open(Folder.c_str(), O_TMPFILE | O_WRONLY, 0600))
          .isOpen())
    expectOnlyTheOldFile();
}

TEST_P(Files, SavingKeepsPermissionsAndLinks) {
  mode_t OldMask = umask(027);
  EXPECT_OK(save(Path, iota(1)));
  umask(OldMask);
  EXPECT_EQ(fs::status(Path).permissions(), fs::perms{0640});

  fs::permissions(Path, fs::perms{0604});
  fs::create_symlink("a.npy", Folder / "near");
  fs::create_symlink(Folder / "near", Folder / "far");
  ASSERT_OK(save(Folder / "far", iota(2)));
  EXPECT_EQ(integersOf(load(Path)), (Integers{0, 1}));
  EXPECT_EQ(fs::status(Path).permissions(), fs::perms{0604});

  fs::remove(Path);
  ASSERT_OK(save(Folder / "far", iota(3)));
  EXPECT_EQ(integersOf(load(Path)), (Integers{0, 1, 2}));
  EXPECT_TRUE(fs::is_symlink(Folder / "far"));
  EXPECT_THAT(listFolder(), testing::ElementsAre("a.npy", "far", "near"));
}

TEST_P(Files, BadPathsAreNamed) {
  ASSERT_EQ(mkfifo((Folder / "pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", Folder / "loop");
  for (const auto &[Name, Cause] : {std::pair("no/a.npy"s, "No such file"),
                                    {".", "folder"},
                                    {"pipe", "not a regular file"},
                                    {"loop", "symbolic links"},
                                    {"a\0b"s, "null character"}}) {
    EXPECT_THAT(load(Folder / Name), failsWith(Name, Cause));
    EXPECT_THAT(save(Folder / Name, iota(1)), failsWith(Name, Cause));
  }
  EXPECT_THAT(listFolder(), testing::ElementsAre("loop", "pipe"));
}

TEST_P(Files, RunningOutOfMemoryFailsOnlyThatLoad) {
  ASSERT_OK(save(Path, iota(300007)));
  {
    MemoryLimit Small(device(), MiB);
    EXPECT_THAT(load(Path), failsWith("a.npy", "out of memory"));
  }
  EXPECT_EQ(numberOf(load(Path)(-1)), 300006);
}

#ifdef SE_WITH_ZIP
TEST_P(Files, ArchivesGiveOneArrayOrAll) {
  Integers Values = makeNumbers(300007);
  for (auto *Save : {savez, savezCompressed}) {
    ASSERT_OK(Save(Path, {{"x", asArray(Values)}, {"y", iota({1, 2})}}));
    EXPECT_TRUE(holds(load(Path, "y"), {1, 2}, {0, 1}));
    EXPECT_TRUE(integersOf(valueOf(loadz(Path)).at("x")) == Values);
    EXPECT_THAT(load(Path, "z"), failsWith("a.npy", "\"z\"", "\"x\", \"y\""));
  }
}

TEST_P(Files, AnArchiveThatCannotBeSavedLeavesTheOldFile) {
  ASSERT_OK(save(Path, iota(3)));
  EXPECT_THAT(savez(Path, {{"a", iota(1)}, {"b", zeros(1, DType::BFloat16)}}),
              failsWith("a.npy", "\"b\"", "bfloat16"));
  for (const std::string &Name : {"a\0"s, "\xff"s, std::string(70000, 'x')})
    EXPECT_THAT(savez(Path, {{Name, iota(1)}}), failsWith("name"));
  expectOnlyTheOldFile();
}

TEST_P(Files, AnArchiveMayPassFourGibibytes) {
  if (!isOn("CUDA"))
    GTEST_SKIP() << "too large for a machine without a GPU";
  constexpr std::int64_t Rows = (1 << 16) + 1;
  Array Row = iota(1 << 13);
  ASSERT_OK(
      savez(Path, {{"a", broadcastTo(Row, {Rows, 1 << 13})}, {"b", Row}}));
  EXPECT_GT(fs::file_size(Path), std::uint64_t{1} << 32);
  std::map<std::string, Array> Loaded = valueOf(loadz(Path));
  EXPECT_EQ(Loaded["a"].getShape(), Shape(Rows, 1 << 13));
  EXPECT_EQ(numberOf(all(Loaded["a"] == Row)), 1);
  EXPECT_EQ(integersOf(Loaded["b"]), integersOf(Row));
}
#endif

} // namespace
} // namespace streamexecutor::test
