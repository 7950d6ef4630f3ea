/// \file
/// The disk cache across processes, teardown, and fork.

#include <cstdlib>
#include <filesystem>
#include <string>

#include <sys/wait.h>
#include <unistd.h>

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

namespace fs = std::filesystem;

/// A hang in a child process becomes a signal after this long.
constexpr unsigned PatienceSeconds = 300;

/// Set in the processes that startChild starts: whether they must compile.
constexpr const char *RoleVariable = "ARRAY_TEST_CHILD";

/// Gives this whole program an empty disk cache, before the library looks.
class ColdCache {
public:
  ColdCache() {
    if (std::getenv(RoleVariable))
      return;
    std::string Pattern = fs::temp_directory_path() / "se-arrays-XXXXXX";
    if (!mkdtemp(Pattern.data()))
      std::abort();
    Folder = Pattern;
    setenv("SE_CACHE_DIR", (Folder / "main").c_str(), 1);
  }
  ColdCache(const ColdCache &) = delete;
  ColdCache &operator=(const ColdCache &) = delete;
  ~ColdCache() {
    std::error_code Ignored;
    fs::remove_all(Folder, Ignored);
  }

  fs::path Folder;
} Scratch;

/// Destroyed after whatever the library sets up on first use.
Array GlobalStored;
Array GlobalPending;

class Process : public ArrayTest {
protected:
  /// Runs the current test in a new process, with this cache.
  static pid_t startChild(const fs::path &Cache, const std::string &Role) {
    const auto *Test = testing::UnitTest::GetInstance()->current_test_info();
    std::string Filter = std::string("--gtest_filter=") +
                         Test->test_suite_name() + "." + Test->name();
    std::string CacheSetting = "SE_CACHE_DIR=" + Cache.string();
    std::string RoleSetting = std::string(RoleVariable) + "=" + Role;
    std::string Self = fs::read_symlink("/proc/self/exe");
    pid_t Child = fork();
    if (Child == 0) {
      alarm(PatienceSeconds);
      execlp("env", "env", CacheSetting.c_str(), RoleSetting.c_str(),
             Self.c_str(), Filter.c_str(), "--gtest_brief=1", nullptr);
      _exit(1);
    }
    return Child;
  }

  static bool succeeds(pid_t Child) {
    int Status = -1;
    return Child > 0 && waitpid(Child, &Status, 0) == Child && Status == 0;
  }

  /// If this process is a child, does a child's work and says so.
  bool actsAsChild() const {
    const char *Role = std::getenv(RoleVariable);
    if (!Role)
      return false;
    Meter Work(device());
    EXPECT_EQ(numberOf(sum(iota(100) * 2)), 9900);
    if (std::string_view(Role) != "either") {
      EXPECT_EQ(Work.getCompilations() > 0, std::string_view(Role) == "cold");
    }
    return true;
  }

  static fs::path nameCache(const char *Purpose) {
    return Scratch.Folder / (testing::PrintToString(GetParam()) + Purpose);
  }
};
SE_TEST_ON_EVERY_DEVICE(Process);

TEST_P(Process, ASecondOneCompilesNothingUnlessTheCacheIsDamaged) {
  if (actsAsChild())
    return;
  fs::path Cache = nameCache("second");
  EXPECT_TRUE(succeeds(startChild(Cache, "cold")));
  EXPECT_TRUE(succeeds(startChild(Cache, "warm")));
  for (const auto &Entry : fs::recursive_directory_iterator(Cache))
    if (Entry.is_regular_file())
      fs::resize_file(Entry, Entry.file_size() / 2);
  EXPECT_TRUE(succeeds(startChild(Cache, "cold")));
  EXPECT_TRUE(succeeds(startChild(Cache, "warm")));
}

TEST_P(Process, ManyShareOneColdCache) {
  if (actsAsChild())
    return;
  std::vector<pid_t> Children(compilesSlowly() ? 2 : 16);
  for (pid_t &Child : Children)
    Child = startChild(nameCache("shared"), "either");
  for (pid_t Child : Children)
    EXPECT_TRUE(succeeds(Child));
  EXPECT_TRUE(succeeds(startChild(nameCache("shared"), "warm")));
}

TEST_P(Process, WorksWithACacheThatCannotBeWritten) {
  if (!actsAsChild()) {
    EXPECT_TRUE(succeeds(startChild("/dev/null/cache", "cold")));
  }
}

TEST_P(Process, ExitsCleanlyWithGlobalArraysAndQueuedWork) {
  auto Run = [&] {
    alarm(PatienceSeconds);
    // On the thread's own stream for the device, which nothing waits for.
    GlobalStored = iota(MiB);
    Stream Elsewhere = valueOf(getDevice("host").createStream());
    StreamScope Scope(Elsewhere);
    for (int Step = 0; Step < 50; ++Step)
      GlobalStored += 1;
    GlobalPending = GlobalStored * 2;
    std::exit(GlobalPending.isOK() ? 0 : 1);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}

TEST_P(Process, AForkedChildWorksOrSaysWhyNot) {
  Array X = stored(iota(3) + 1);
  Array Pending = X * X;
  pid_t Child = fork();
  if (Child == 0) {
    alarm(PatienceSeconds);
    auto IsGood = [](const Array &A) {
      Expected<int> Last = A(-1).item<int>();
      return Last ? *Last == 9
                  : Last.takeError().getMessage().find("fork") !=
                        std::string::npos;
    };
    bool AreGood = IsGood(Pending) && IsGood(iota(10)) && IsGood(arange(10));
    X = Pending = {};
    _exit(AreGood ? 0 : 1);
  }
  EXPECT_TRUE(succeeds(Child));
  EXPECT_TRUE(holds(Pending, {3}, {1, 4, 9}));
}

} // namespace
} // namespace streamexecutor::test
