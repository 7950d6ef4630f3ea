/// \file
/// Random work from many threads while allocations fail at random.
/// SE_TEST_SOAK_SECONDS sets how long; `--gtest_random_seed` varies the work.
/// SE_TEST_SOAK_NO_LIBRARIES leaves out products and FFTs: under
/// compute-sanitizer, the driver deadlocks if cuFFT loads its code while
/// another thread loads a module.

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include <malloc.h>

#include "Array/Context.h"
#include "Worker.h"

namespace streamexecutor::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int ThreadCount = 8;
constexpr int StreamCount = 3;
constexpr int RoundCount = 8;
/// Far below the usual, so that kernels are evicted all the time.
constexpr std::size_t KernelLimit = 96;

std::int64_t countEntries(const char *Folder) {
  return std::distance(std::filesystem::directory_iterator(Folder), {});
}

/// What the process holds while no array exists.
struct Holdings {
  static Holdings measure() {
    std::ifstream Maps("/proc/self/maps");
    const struct mallinfo2 Heap = mallinfo2();
    return {static_cast<std::int64_t>(Heap.uordblks + Heap.hblkhd) / MiB,
            std::count(std::istreambuf_iterator<char>(Maps), {}, '\n'),
            countEntries("/proc/self/fd"), countEntries("/proc/self/task")};
  }

  std::int64_t HeapMiB;
  std::int64_t Mappings;
  std::int64_t Files;
  std::int64_t Threads;
};

class Soak : public ArrayTest {
protected:
  /// Goes on until the time is up and each kind of outcome has occurred.
  void runRound(unsigned Seed, Clock::duration Length) {
    Commons Shared;
    Shared.CallsLibraries = !std::getenv("SE_TEST_SOAK_NO_LIBRARIES");
    while (Shared.Streams.size() < StreamCount)
      Shared.Streams.push_back(makeStream());
    {
      std::vector<std::jthread> Threads;
      for (int I = 0; I < ThreadCount; ++I)
        Threads.emplace_back([&, I](const std::stop_token &Token) {
          for (Worker Own(Shared, Seed + I); !Token.stop_requested();)
            Own.step();
        });
      std::mt19937 Random(Seed);
      for (auto End = Clock::now() + Length;
           !HasFailure() && (Clock::now() < End || Shared.Shortages == 0 ||
                             Shared.Comparisons < 20);)
        starve(Random);
    }
    for (Stream &Each : Shared.Streams)
      EXPECT_OK(Each.blockHostUntilDone());
    std::printf("%ld operations, %ld compared, %ld short of memory; ",
                Shared.Operations.load(), Shared.Comparisons.load(),
                Shared.Shortages.load());
  }

  /// Lets the pool keep some part of what it has, for a moment.
  void starve(std::mt19937 &Random) {
    const std::size_t Usual = device().getMemoryLimit();
    device().setMemoryLimit(Random() %
                            (device().getStatistics().BytesReserved + 1));
    if (Random() % 4 == 0) {
      EXPECT_OK(device().trimMemory());
    }
    std::this_thread::sleep_for(5ms);
    device().setMemoryLimit(Usual);
    std::this_thread::sleep_for(15ms);
  }
};
SE_TEST_ON_QUICK_DEVICES(Soak);

TEST_P(Soak, ResultsStayRightAndHoldingsStayBounded) {
  const char *Setting = std::getenv("SE_TEST_SOAK_SECONDS");
  const std::chrono::milliseconds Length =
      1000ms * (Setting ? std::stoi(Setting) : 8);
  detail::ArrayContext &Context = *valueOf(detail::ArrayContext::find());
  const std::size_t UsualLimit =
      std::exchange(Context.Kernels.MaxKernels, KernelLimit);

  std::vector<Holdings> After;
  for (int Round = 0; Round < RoundCount && !HasFailure(); ++Round) {
    runRound(((GTEST_FLAG_GET(random_seed) * RoundCount) + Round) * ThreadCount,
             Length / RoundCount);
    EXPECT_OK(device().trimMemory());
    EXPECT_EQ(device().getStatistics().BytesInUse, 0);
    EXPECT_EQ(device().getStatistics().BytesReserved, 0);
    EXPECT_EQ(Context.PendingCount, 0);
    EXPECT_LE(Context.Kernels.getKernelCount(), KernelLimit + ThreadCount);
    const Holdings Now = After.emplace_back(Holdings::measure());
    std::printf("%ld MiB of heap, %ld mappings, %ld files, %ld threads\n",
                Now.HeapMiB, Now.Mappings, Now.Files, Now.Threads);
    std::fflush(stdout);
  }
  Context.Kernels.MaxKernels = UsualLimit;
  if (HasFailure())
    return;

  // In a short run, the caches are still filling half way through.
  const Holdings &Midway = After[RoundCount / 2 - 1];
  EXPECT_LE(After.back().HeapMiB, Midway.HeapMiB + 32);
  EXPECT_LE(After.back().Mappings, Midway.Mappings + 1000);
  EXPECT_LE(After.back().Files, Midway.Files + 4);
  EXPECT_LE(After.back().Threads, Midway.Threads + (2 * ThreadCount));
}

} // namespace
} // namespace streamexecutor::test
