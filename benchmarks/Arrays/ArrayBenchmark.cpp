/// \file
/// Checks and times the array workloads on the current device, and prints a
/// line of tab-separated figures for each.

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <fnmatch.h>

#include "Measuring.h"
#include "Workloads.h"
#include "streamexecutor/StreamExecutor.h"

namespace streamexecutor::bench {
namespace {

constexpr const char *Usage =
    R"(Usage: %s [OPTION...] [PATTERN]

  --sweep       also awkward shapes, offsets and types
  --divisor N   divides the sizes by N, a power of four up to 1024; by default
                1 on a GPU and 16 elsewhere
  --only STEP   check, first-call or time; tools/benchmark runs these apart
  --devices     lists the OpenCL devices
)";

struct Options {
  bool Sweep = false;
  std::int64_t Divisor = 0;
  std::string_view Step;
  const char *Pattern = "*";
};

/// Prints the name, the verdict and samples of the result.
bool checkAndSample(const Workload &Work) {
  Array Result = Work.Run();
  if (!tryToEvaluate(Work.Name, Result))
    return false;
  bool IsRight = Work.Check(Result);
  std::printf("%s\t%s\t", Work.Name.c_str(), IsRight ? "right" : "WRONG");
  printSamples(Result);
  std::printf("\n");
  return IsRight;
}

bool measure(const Workload &Work, std::string_view Step) {
  Device Current = getCurrentDevice();
  dieIfError(synchronize());
  std::uint64_t Before = Current.getStatistics().KernelCompilations;
  Array Result;
  bool HasRun = false;
  double First = timing::timeCalls(
                     [&] {
                       Result = Work.Run();
                       HasRun = tryToEvaluate(Work.Name, Result);
                     },
                     1) /
                 1000;
  if (!HasRun)
    return false;
  std::uint64_t Compiled = Current.getStatistics().KernelCompilations - Before;
  bool IsRight = !Step.empty() || Work.Check(Result);
  Result = {};

  auto Evaluate = [&] { dieIfError(eval(Work.Run())); };
  double Later = Step == "first-call" ? timing::timeCalls(Evaluate, 1) / 1000
                                      : findMilliseconds(Evaluate, 10);
  const char *Verdict = IsRight ? "right" : "WRONG";
  std::printf("%s\t%.6f\t%.1f\t%d\t%.1f\t%s\n", Work.Name.c_str(), Later,
              Work.Bytes / Later / 1e6, static_cast<int>(Compiled),
              First - Later, Step.empty() ? Verdict : "unchecked");
  return IsRight;
}

void listDevices() {
  Platform *OpenCL = getOrDie(PlatformManager::getPlatformByName("OpenCL"));
  for (std::size_t I = 0;
       I < static_cast<std::size_t>(OpenCL->getDeviceCount()); ++I)
    if (Expected<Device> Each = OpenCL->getDevice(I))
      std::printf("opencl:%zu\t%s\t%s\n", I,
                  Each->getDescription().Kind == DeviceKind::GPU ? "gpu"
                                                                 : "cpu",
                  Each->getName().c_str());
}

bool runAll(const Options &Chosen) {
  Device Current = getCurrentDevice();
  std::printf("# %s on %s %s\n", Current.getName().c_str(),
              Current.getPlatform()->getName().c_str(),
              Current.getDescription().DriverVersion.c_str());
  bool OnlyChecks = Chosen.Step == "check";
  std::puts(OnlyChecks ? "# name\tresult\tsize\tsamples"
                       : "# name\tms\tGB/s\tcompiled\tfirst call, ms\tresult");
  std::int64_t Usual =
      Current.getDescription().Kind == DeviceKind::GPU ? 1 : 16;
  bool AllRight = true;
  forEachWorkload(Chosen.Divisor ? Chosen.Divisor : Usual, Chosen.Sweep,
                  [&](const Workload &Work) {
                    if (fnmatch(Chosen.Pattern, Work.Name.c_str(), 0) == 0)
                      AllRight &= OnlyChecks ? checkAndSample(Work)
                                             : measure(Work, Chosen.Step);
                    std::fflush(stdout);
                  });
  return AllRight;
}

} // namespace
} // namespace streamexecutor::bench

int main(int Argc, char **Argv) {
  namespace bench = streamexecutor::bench;
  bench::Options Chosen;
  bool IsValid = true;
  for (int I = 1; I < Argc; ++I) {
    std::string_view Word = Argv[I];
    if (Word == "--devices") {
      bench::listDevices();
      return EXIT_SUCCESS;
    }
    if (Word == "--sweep") {
      Chosen.Sweep = true;
    } else if (Word == "--divisor" && I + 1 < Argc) {
      Chosen.Divisor = std::strtol(Argv[++I], nullptr, 10);
      IsValid &= std::ranges::count(std::array{1, 4, 16, 64, 256, 1024},
                                    Chosen.Divisor) > 0;
    } else if (Word == "--only" && I + 1 < Argc) {
      Chosen.Step = Argv[++I];
      IsValid &= Chosen.Step == "check" || Chosen.Step == "first-call" ||
                 Chosen.Step == "time";
    } else if (!Word.starts_with("--benchmark_")) {
      // A bundle gives Google Benchmark's options to every benchmark.
      IsValid &= !Word.starts_with('-');
      Chosen.Pattern = Argv[I];
    }
  }
  if (!IsValid) {
    std::fprintf(stderr, bench::Usage, Argv[0]);
    return 2;
  }
  return bench::runAll(Chosen) ? EXIT_SUCCESS : EXIT_FAILURE;
}
