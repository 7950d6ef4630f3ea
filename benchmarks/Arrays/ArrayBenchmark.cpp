/// \file
/// Times the array workloads on the current device, and prints a line of
/// tab-separated figures for each. compare.py runs it beside other libraries.
///
///     ArrayBenchmark [--sweep] [PATTERN]

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <fnmatch.h>

#include "Workloads.h"

namespace se = streamexecutor;

namespace {

/// Milliseconds for each of `Count` evaluations, queued back to back.
double timeBatch(const se::bench::Workload &Work, int Count) {
  auto Start = std::chrono::steady_clock::now();
  for (int I = 0; I < Count; ++I)
    dieIfError(se::eval(Work.Run()));
  dieIfError(se::synchronize());
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - Start)
             .count() /
         Count;
}

bool measure(const se::bench::Workload &Work) {
  constexpr int Batches = 7;
  constexpr double BatchMilliseconds = 15;
  se::Device Device = se::getCurrentDevice();
  dieIfError(se::synchronize());
  se::DeviceStatistics Before = Device.getStatistics();
  double First = timeBatch(Work, 1);
  std::uint64_t Kernels =
      Device.getStatistics().KernelLaunches - Before.KernelLaunches;
  se::Array Result = Work.Run();
  dieIfError(se::eval(Result));
  bool IsRight = Work.Check(Result);
  Result = {};

  int Count = std::clamp(
      static_cast<int>(BatchMilliseconds / timeBatch(Work, 5)), 3, 2000);
  std::vector<double> Times(Batches);
  for (double &Each : Times)
    Each = timeBatch(Work, Count);
  std::sort(Times.begin(), Times.end());
  double Median = Times[Batches / 2];
  std::printf("%s\t%.5f\t%.0f\t%d\t%.1f\t%s\n", Work.Name.c_str(), Median,
              Work.Bytes / Median / 1e6, static_cast<int>(Kernels),
              First - Median, IsRight ? "right" : "WRONG");
  std::fflush(stdout);
  return IsRight;
}

} // namespace

int main(int Argc, char **Argv) {
  bool Sweep = false;
  const char *Pattern = "*";
  for (int I = 1; I < Argc; ++I) {
    if (std::string_view(Argv[I]) == "--sweep")
      Sweep = true;
    else if (Argv[I][0] != '-')
      Pattern = Argv[I];
  }
  se::Device Device = se::getCurrentDevice();
  std::printf("# %s on %s\n# name\tms\tGB/s\tkernels\tfirst call, ms\tresult\n",
              Device.getName().c_str(),
              Device.getPlatform()->getName().c_str());
  bool AllRight = true;
  se::bench::forEachWorkload(
      Device.getDescription().Kind == se::DeviceKind::GPU ? 1 : 16, Sweep,
      [&](const se::bench::Workload &Work) {
        if (fnmatch(Pattern, Work.Name.c_str(), 0) == 0)
          AllRight &= measure(Work);
      });
  return AllRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
