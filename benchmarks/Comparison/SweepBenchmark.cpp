/// \file
/// Runs the cases that sweep_cases.py describes, on the current device, and
/// prints a line of tab-separated figures for each.
///
///     SweepBenchmark check|time VALUES.npy CASES

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "../Arrays/Measuring.h"
#include "streamexecutor/StreamExecutor.h"

namespace streamexecutor::bench {
namespace {

using Integers = std::vector<std::int64_t>;

struct Case {
  std::string Name;
  std::string Operation;
  Integers Axes;
  std::vector<Array> Operands;
};

void require(bool Holds, const std::string &Complaint) {
  if (!Holds)
    dieIfError(make_error(Complaint));
}

/// A count, and that many integers.
Integers readIntegers(std::istream &In) {
  std::size_t Count = 0;
  require(In >> Count && Count <= MaxRank, "a case lacks a list");
  Integers All(Count);
  for (std::int64_t &Each : All)
    require(static_cast<bool>(In >> Each), "a case's list is too short");
  return All;
}

DType findType(const std::string &Name) {
  for (int I = 0; I <= static_cast<int>(DType::Complex128); ++I)
    if (getName(static_cast<DType>(I)) == Name)
      return static_cast<DType>(I);
  return getOrDie(Expected<DType>(make_error("unknown type " + Name)));
}

Array store(Array A) {
  dieIfError(eval(A));
  return A;
}

/// A view of new memory, which holds `Period` over and over.
Array readOperand(std::istream &In, DType Type, const Array &Period) {
  std::int64_t Offset = 0;
  In >> Offset;
  Integers Extents = readIntegers(In);
  std::vector<Index> Slices;
  for (std::int64_t Step : readIntegers(In))
    Slices.emplace_back(Slice(None, None, Step));
  Integers Order = readIntegers(In);

  std::int64_t Count = 1;
  for (std::int64_t Extent : Extents)
    Count *= Extent;
  Array Typed = astype(Period, Type);
  if (Type == DType::Complex64)
    Typed = Typed * std::complex<float>(1, 2);
  Array Memory =
      store(tile(store(Typed), ((Offset + Count) / Period.getSize()) + 1));
  Array Whole = reshape(Memory(Slice(Offset, Offset + Count)), Extents);
  return permuteDims(Whole(std::span<const Index>(Slices)), Order);
}

Case readCase(const std::string &Line, const Array &Values) {
  Case Read;
  std::istringstream In(Line);
  std::getline(In, Read.Name, '\t');
  In >> Read.Operation;
  Read.Axes = readIntegers(In);
  for (std::string Type; In >> Type;)
    Read.Operands.push_back(
        readOperand(In, findType(Type), Values(Read.Operands.size())));
  require(!Read.Operands.empty(), Read.Name + " has no operand");
  if (Read.Operation == "take") {
    std::int64_t Extent = Read.Operands[0].getShape()[Read.Axes.at(0)];
    Read.Operands.push_back(store(((arange(Extent) * 1000003) + 7) % Extent));
  }
  return Read;
}

/// The same as `apply` in sweep_operations.py.
std::function<Array()> bind(const Case &C) {
  const Array A = C.Operands.front();
  const Array B = C.Operands.back();
  const Shape Axes = C.Axes;
  const std::int64_t Axis = Axes[0];
  const Shape Shifts = Integers(Axes.size(), 1);
  std::vector<std::pair<int, int>> Widths(A.getRank());
  if (C.Operation == "pad")
    for (std::int64_t Each : Axes)
      Widths.at(Each) = {1, 1};
  const std::map<std::string, std::function<Array()>> Operations = {
      {"scale", [=] { return (2 * A) + 1; }},
      {"add", [=] { return A + B; }},
      {"copy", [=] { return copy(A); }},
      {"sum", [=] { return sum(A, Axes); }},
      {"max", [=] { return max(A, Axes); }},
      {"argmax", [=] { return argmax(A, Axis); }},
      {"var", [=] { return var(A, Axes); }},
      {"softmax",
       [=] {
         Array E = exp(A - max(A, Axis, KeepDims));
         return E / sum(E, Axis, KeepDims);
       }},
      {"cumsum", [=] { return cumsum(A, Axis); }},
      {"concat", [=] { return concat({A, B}, Axis); }},
      {"stack", [=] { return stack({A, B}, Axis); }},
      {"roll", [=] { return roll(A, Shifts, Axes); }},
      {"flip", [=] { return copy(flip(A, Axes)); }},
      {"pad", [=] { return pad(A, Widths); }},
      {"take", [=] { return take(A, B, Axis); }}};
  require(Operations.contains(C.Operation), "unknown operation " + C.Operation);
  return Operations.at(C.Operation);
}

/// Prints the result's bytes and samples, or else the time and the launches.
bool run(const Case &C, bool IsTimed) {
  std::function<Array()> Compute = bind(C);
  std::uint64_t Before = getCurrentDevice().getStatistics().KernelLaunches;
  Array Result = Compute();
  if (!tryToEvaluate(C.Name, Result))
    return false;
  auto Launches = getCurrentDevice().getStatistics().KernelLaunches - Before;
  if (IsTimed) {
    Result = {};
    double Time = findMilliseconds([&] { dieIfError(eval(Compute())); }, 3);
    std::printf("%s\t%.6f\t%d", C.Name.c_str(), Time,
                static_cast<int>(Launches));
  } else {
    std::printf("%s\t%zu\t", C.Name.c_str(),
                Result.getSize() * getByteCount(Result.getDType()));
    printSamples(Result);
  }
  std::printf("\n");
  std::fflush(stdout);
  return true;
}

} // namespace
} // namespace streamexecutor::bench

int main(int Argc, char **Argv) {
  namespace se = streamexecutor;
  const std::string Step = Argc == 4 ? Argv[1] : "";
  if (Step != "check" && Step != "time") {
    constexpr int Skipped = 77;
    std::puts("SweepBenchmark gets its cases from 'tools/benchmark gpu sweep'");
    return Skipped;
  }
  const se::Array Values = se::bench::store(se::load(Argv[2]));
  std::ifstream Cases(Argv[3]);
  se::bench::require(Cases.is_open(), std::string("cannot read ") + Argv[3]);
  const se::Device Device = se::getCurrentDevice();
  std::printf("# %s on %s %s\n", Device.getName().c_str(),
              Device.getPlatform()->getName().c_str(),
              Device.getDescription().DriverVersion.c_str());
  bool AllRan = true;
  for (std::string Line; std::getline(Cases, Line);)
    AllRan &= se::bench::run(se::bench::readCase(Line, Values), Step == "time");
  return AllRan ? EXIT_SUCCESS : EXIT_FAILURE;
}
