/// \file
/// Times sorts of random keys on the current device, and prints a line of
/// tab-separated figures for each. compare_sorts.py runs it beside other
/// libraries.
///
///     SortBenchmark [FUNCTION/TYPE/ROWSxLENGTH...]
///
/// A function is sort, argsort, or top and a count, such as top10.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "streamexecutor/Array.h"

namespace se = streamexecutor;

namespace {

struct Case {
  std::string Function;
  se::DType Type = se::DType::Float32;
  long Rows = 0;
  long Length = 0;
};

se::Expected<Case> parse(const std::string &Name) {
  char Function[16] = {};
  char Type[16] = {};
  Case Parsed;
  // NOLINTNEXTLINE(cert-err34-c): the counts are checked below.
  std::sscanf(Name.c_str(), "%15[^/]/%15[^/]/%ldx%ld", Function, Type,
              &Parsed.Rows, &Parsed.Length);
  Parsed.Function = Function;
  bool IsKnown = Parsed.Function == "sort" || Parsed.Function == "argsort" ||
                 Parsed.Function.starts_with("top");
  for (int Number = 1; Number <= static_cast<int>(se::DType::Float64);
       ++Number) {
    Parsed.Type = static_cast<se::DType>(Number);
    if (IsKnown && getName(Parsed.Type) == Type && Parsed.Rows > 0 &&
        Parsed.Length > 1)
      return Parsed;
  }
  return se::make_error("\"" + Name + "\" is not like sort/float32/16x1000");
}

std::vector<std::string> listCases(bool IsGPU) {
  const long Size = IsGPU ? 1 << 28 : 1 << 22;
  std::vector<std::string> Names;
  auto Add = [&](const std::string &What, long Rows, long Length) {
    Names.push_back(What + "/" + std::to_string(Rows) + "x" +
                    std::to_string(Length));
  };
  for (long Length = 100; Length <= (IsGPU ? Size : 10'000'000); Length *= 10)
    Add("sort/float32", 1, Length);
  for (const char *What : {"sort/float32", "sort/int32", "sort/float16",
                           "sort/float64", "argsort/float32", "top10/float32"})
    Add(What, 1, Size);
  for (long Length : {8, 32, 100, 128, 1024, 3000, 4096, 32768, 1 << 20})
    for (const char *What : {"sort/float32", "argsort/float32"})
      Add(What, Size / 4 / Length, Length);
  Add("top10/float32", Size / 4 / 1024, 1024);
  Add("top50/float32", Size / 4 / 50257, 50257);
  return Names;
}

/// Integers are uniform over their type, and floats over [-1, 1).
se::Array makeKeys(const Case &Work) {
  se::Array Bits =
      se::arange(1, Work.Rows * Work.Length + 1, se::DType::UInt64);
  for (int Round = 0; Round < 3; ++Round) {
    Bits = Bits * 0x9e37'79b9'7f4a'7c15;
    Bits = Bits ^ (Bits >> 31);
  }
  if (Work.Type >= se::DType::Float16)
    Bits = astype(astype(Bits, se::DType::Int64),
                  resultType(Work.Type, se::DType::Float32)) *
           0x1p-63;
  return reshape(astype(std::move(Bits), Work.Type), {Work.Rows, Work.Length});
}

/// The median milliseconds for one call, of several queued back to back.
double measure(const std::function<void()> &Run) {
  auto TimeBatch = [&](int Count) {
    auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Count; ++I)
      Run();
    dieIfError(se::synchronize());
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - Start)
               .count() /
           Count;
  };
  TimeBatch(1);
  int Count = std::clamp(static_cast<int>(15 / TimeBatch(1)), 1, 1000);
  std::vector<double> Times(Count > 1 ? 7 : 3);
  for (double &Each : Times)
    Each = TimeBatch(Count);
  std::ranges::sort(Times);
  return Times[Times.size() / 2];
}

/// Each run sorts other keys, or the processor would learn their branches.
double timeStableSort(const Case &Work) {
  const long Size = Work.Rows * Work.Length;
  const long Batches = std::max(1L, 1'000'000 / Size);
  const std::vector<float> Keys =
      getOrDie(makeKeys({"", Work.Type, Work.Rows * Batches, Work.Length})
                   .toVector<float>());
  std::vector<float> Sorted(Size);
  long Runs = 0;
  return measure([&] {
    std::copy_n(Keys.begin() + Runs++ % Batches * Size, Size, Sorted.begin());
    for (auto Row = Sorted.begin(); Row != Sorted.end(); Row += Work.Length)
      std::stable_sort(Row, Row + Work.Length);
  });
}

bool run(const std::string &Name, bool IsGPU) {
  const Case Work = getOrDie(parse(Name));
  const se::Array Keys = makeKeys(Work);
  dieIfError(se::eval(Keys));
  const bool IsTop = Work.Function.starts_with("top");
  const long K = IsTop ? std::strtol(&Work.Function[3], nullptr, 10) : 0;
  auto Compute = [&] {
    if (IsTop)
      return topK(Keys, K).Values;
    return Work.Function == "sort" ? sort(Keys) : argsort(Keys);
  };
  double Time = measure([&] { dieIfError(se::eval(Compute())); });

  se::Array Sorted = IsTop ? flip(Compute(), 1) : Compute();
  if (Work.Function == "argsort")
    Sorted = takeAlongAxis(Keys, Sorted);
  bool IsRight = getOrDie((all(Sorted(se::Slice(), se::Slice(1, se::None)) >=
                               Sorted(se::Slice(), se::Slice(0, -1))) &
                           all(Sorted(se::Slice(), -1) == max(Keys, 1)))
                              .item<int>());
  std::printf("%s\t%.5f\t%s", Name.c_str(), Time, IsRight ? "right" : "WRONG");
  if (!IsGPU && Name.starts_with("sort/float32"))
    std::printf("\t%.5f", timeStableSort(Work));
  std::printf("\n");
  std::fflush(stdout);
  return IsRight;
}

} // namespace

int main(int Argc, char **Argv) {
  se::Device Device = se::getCurrentDevice();
  bool IsGPU = Device.getDescription().Kind == se::DeviceKind::GPU;
  std::vector<std::string> Names;
  for (int I = 1; I < Argc; ++I)
    if (Argv[I][0] != '-')
      Names.emplace_back(Argv[I]);
  std::printf("# %s on %s\n# name\tms\tresult\tstd::stable_sort, ms\n",
              Device.getName().c_str(),
              Device.getPlatform()->getName().c_str());
  bool AllRight = true;
  for (const std::string &Name : Names.empty() ? listCases(IsGPU) : Names)
    AllRight &= run(Name, IsGPU);
  return AllRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
