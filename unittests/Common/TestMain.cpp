#include <cstdlib>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

/// PoCL leaks a little when it first compiles.
// NOLINTNEXTLINE(readability-identifier-naming): LeakSanitizer looks it up.
extern "C" const char *__lsan_default_suppressions() {
  return "leak:libpocl.so";
}

#if defined(ABSL_HAVE_THREAD_SANITIZER) && ABSL_LTS_RELEASE_VERSION == 20220623
/// Debian's Abseil drops a Status's reference where ThreadSanitizer cannot see
/// it, so freeing an error that two threads have read looks like a race. This
/// instrumented definition takes the library's place.
void absl::Status::UnrefNonInlined(std::uintptr_t Shared) {
  if (RepToPointer(Shared)->ref.fetch_sub(1, std::memory_order_acq_rel) == 1)
    delete RepToPointer(Shared);
}
#endif

/// Some tests run their own program again, which must then skip nothing.
class UnshardedChildren : public testing::Environment {
  void SetUp() override {
    unsetenv("GTEST_SHARD_INDEX");
    unsetenv("GTEST_TOTAL_SHARDS");
  }
};

int main(int Count, char **Arguments) {
  // A forked child has none of the library's threads, and no usable driver.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleMock(&Count, Arguments);
  testing::AddGlobalTestEnvironment(new UnshardedChildren);
  const int Status = RUN_ALL_TESTS();

  // With this status CTest shows the program as skipped rather than passed.
  constexpr int Skipped = 77;
  const testing::UnitTest &Run = *testing::UnitTest::GetInstance();
  const bool OnlySkips =
      Run.skipped_test_count() > 0 && Run.successful_test_count() == 0;
  return Status == 0 && OnlySkips ? Skipped : Status;
}
