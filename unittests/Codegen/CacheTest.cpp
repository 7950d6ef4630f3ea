/// \file
/// compileKernel and the disk cache together.

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "Codegen/Compilation.h"
#include "Executor/Access.h"
#include "Executor/Interop.h"
#include "Probe.h"
#include "Support/Errors.h"
#include "Support/Sandbox.h"

namespace streamexecutor::test {
namespace {

using namespace detail;
using testing::HasSubstr;
namespace fs = std::filesystem;

/// Runs a small kernel, and gives the number of compilations that took.
std::uint64_t runKernel(const Device &On, KernelCompiler &Compiler) {
  std::uint64_t Before = On.getStatistics().KernelCompilations;
  Probe P(Compiler.getTarget());
  P.expect("a third", convert(P.getRow(), Scalar::F32) * (1 / 3.0F),
           [](std::size_t I) {
             return fromReal(Scalar::F32, static_cast<float>(I) * (1 / 3.0F));
           });
  P.run(On, Compiler);
  return On.getStatistics().KernelCompilations - Before;
}

using Client = CompilerTest;
SE_TEST_ON_EVERY_DEVICE(Client);

// The tests below also run this one in other processes, and read its output.
TEST_P(Client, RunsAKernel) {
  std::setlocale(LC_NUMERIC, "");
  std::printf("compiled %d, with a half written %.1f\n",
              static_cast<int>(runKernel(device(), compiler())), 0.5);
  std::setlocale(LC_NUMERIC, "C");
}

class Cache : public Sandbox {
protected:
  void SetUp() override {
    const char *Libraries = std::getenv("SE_LIBRARY_PATH");
    const std::string Kept = Libraries ? Libraries : "";
    Sandbox::SetUp();
    set("SE_LIBRARY_PATH", Kept);
    set("SE_CACHE_DIR", place("cache"));
    if (listSlotsWithCompilers().empty())
      GTEST_SKIP() << "no device has a compiler";
  }

  static std::vector<std::string> listSlotsWithCompilers() {
    std::vector<std::string> Names;
    for (const DeviceSlot &Slot : getDeviceSlots())
      if (Slot.Index &&
          !checkCompiler(getDevice(Slot.PlatformName, *Slot.Index)))
        Names.push_back(testing::PrintToString(Slot));
    return Names;
  }

  static FILE *startClient(const std::string &Slot) {
    return popen(concat("exec /proc/", getpid(),
                        "/exe --gtest_filter=Client.RunsAKernel/", Slot)
                     .c_str(),
                 "r");
  }

  static std::string finishClient(FILE *Process) {
    std::string Output;
    for (int Letter = 0; (Letter = std::fgetc(Process)) != EOF;)
      Output += static_cast<char>(Letter);
    EXPECT_EQ(pclose(Process), 0) << Output;
    return Output;
  }
};

TEST_F(Cache, ASecondProcessCompilesNothing) {
  for (const std::string &Slot : listSlotsWithCompilers()) {
    EXPECT_THAT(finishClient(startClient(Slot)), HasSubstr("compiled 1,"));
    EXPECT_THAT(finishClient(startClient(Slot)), HasSubstr("compiled 0,"));
  }
}

TEST_F(Cache, KernelsAreRightUnderADecimalComma) {
  std::string Definition =
      write("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\n"
                         "grouping -1\nEND LC_NUMERIC\n");
  // localedef complains of the missing categories even when it succeeds.
  std::ignore = std::system(concat("localedef -c -i '", Definition, "' '",
                                   place("locales/comma"), "' 2>/dev/null")
                                .c_str());
  if (!fs::exists(place("locales/comma/LC_NUMERIC")))
    GTEST_SKIP() << "making a locale needs the package locales";
  set("LOCPATH", place("locales"));
  set("LC_ALL", std::nullopt);
  set("LC_NUMERIC", "comma");
  for (const std::string &Slot : listSlotsWithCompilers())
    EXPECT_THAT(finishClient(startClient(Slot)),
                HasSubstr("compiled 1, with a half written 0,5"));
}

#ifdef SE_WITH_LLVM
/// The host's compiler, with faults that a test can turn on.
class AlteredCompiler final : public KernelCompiler {
public:
  const CodeTarget &getTarget() const override { return Target; }
  Expected<std::string> getIdentity() override { return Identity; }
  Expected<std::string> compile(const std::string &Source) override {
    return Real.compile(Source);
  }
  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) override {
    return Real.load(std::exchange(SpoilsNextLoad, false) ? "junk" : Binary,
                     Name, Signature);
  }

  Device Host = getDevice("host");
  KernelCompiler &Real = *getPlatformDevice(Host).getCompiler();
  CodeTarget Target = Real.getTarget();
  std::string Identity = "first";
  bool SpoilsNextLoad = false;
};

class HostCache : public Cache {
protected:
  void SetUp() override {
    requireCompiler("host");
    Cache::SetUp();
  }

  std::uint64_t run() { return runKernel(Compiler.Host, Compiler); }

  std::vector<fs::path> listEntries() const {
    std::vector<fs::path> Files;
    for (const auto &Entry : fs::recursive_directory_iterator(place("cache")))
      if (Entry.is_regular_file())
        Files.push_back(Entry);
    return Files;
  }

  AlteredCompiler Compiler;
};

TEST_F(HostCache, SixteenProcessesShareAColdCache) {
  std::vector<FILE *> Processes(16);
  for (FILE *&Process : Processes)
    Process = startClient("host_0");
  for (FILE *Process : Processes)
    EXPECT_THAT(finishClient(Process), HasSubstr("compiled "));
  EXPECT_EQ(listEntries().size(), 1);
  EXPECT_EQ(runKernel(Compiler.Host, Compiler.Real), 0);
}

TEST_F(HostCache, AnEntryCutShortIsRebuilt) {
  EXPECT_EQ(run(), 1);
  fs::path Entry = listEntries().at(0);
  fs::resize_file(Entry, fs::file_size(Entry) - 100);
  EXPECT_EQ(run(), 1);
  EXPECT_EQ(run(), 0);
}

TEST_F(HostCache, ABinaryThatDoesNotLoadIsRebuilt) {
  EXPECT_EQ(run(), 1);
  Compiler.SpoilsNextLoad = true;
  EXPECT_EQ(run(), 1);
  EXPECT_EQ(run(), 0);
}

TEST_F(HostCache, AnotherCompilerHasItsOwnEntries) {
  EXPECT_EQ(run(), 1);
  Compiler.Identity = "second";
  EXPECT_EQ(run(), 1);
  Compiler.Identity = "first";
  EXPECT_EQ(run(), 0);
}

TEST_F(HostCache, AnUnwritableFolderCostsTimeOnly) {
  set("SE_CACHE_DIR", write("file", "") + "/cache");
  EXPECT_EQ(run(), 1);
  EXPECT_EQ(run(), 1);
}

TEST_F(HostCache, Float64IsRefusedWhereTheDeviceLacksIt) {
  Probe P(Compiler.Real.getTarget());
  probeConstants(P);
  Compiler.Target.HasFloat64 = false;
  EXPECT_THAT(
      compileKernel(Access::getState(Compiler.Host), P.finish(), Compiler),
      failsWith(absl::StatusCode::kUnimplemented, "no float64", "use float32"));
  EXPECT_EQ(run(), 1);
}
#endif

} // namespace
} // namespace streamexecutor::test
