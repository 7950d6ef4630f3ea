/// \file
/// Runs generated kernels on every device, against plain C++.

#include <dlfcn.h>

#include <cfenv>
#include <fstream>
#include <thread>

#include "Codegen/Compilation.h"
#include "Executor/Access.h"
#include "Executor/Process.h"
#include "Probe.h"
#include "cuda/nvrtc/NVRTCCompiler.h"
#include "host/llvm/LLVMCompiler.h"

namespace streamexecutor::test {
namespace {

using namespace detail;
using testing::HasSubstr;
using testing::Not;

class Generated : public CompilerTest {
protected:
  void check(void (*Build)(Probe &)) const { check(Build, compiler()); }
  void check(void (*Build)(Probe &), KernelCompiler &Compiler) const {
    Probe P(Compiler.getTarget());
    Build(P);
    P.run(device(), Compiler);
  }
};
SE_TEST_ON_EVERY_DEVICE(Generated);

TEST_P(Generated, ExactOperationsAreExact) { check(probeExactOperations); }
TEST_P(Generated, LibraryFunctionsAreClose) { check(probeLibraryFunctions); }
TEST_P(Generated, ConvertsBetweenAllTypes) { check(probeConversions); }
TEST_P(Generated, ShortFloatsRoundToEven) { check(probeShortFloats); }
TEST_P(Generated, ConstantsKeepTheirBits) { check(probeConstants); }
TEST_P(Generated, LoadsAndStoresVectors) { check(probeMemory); }
TEST_P(Generated, FollowsLanesAndBlocks) { check(probeLanesAndControl); }
TEST_P(Generated, GroupsShareValues) { check(probeGroups); }

TEST_P(Generated, SeveralThreadsCompileKernelsOfOneName) {
  std::vector<std::jthread> Threads;
  for (Bits Own = 0; Own < 4; ++Own)
    Threads.emplace_back([this, Own] {
      Probe P(compiler().getTarget());
      P.expect("a sum", P.getRow() + Own,
               [&](std::size_t I) { return I + Own; });
      P.run(device(), compiler());
    });
}

TEST_P(Generated, ACompilersComplaintIsInTheError) {
  EXPECT_THAT(compiler().compile("nonsense"), failsWith("error"));
}

void probeRounding(Probe &P) {
  Bits Tiny = fromReal(Scalar::F32, 0x1p-30L);
  P.expect("a sum", P.makeInput({Scalar::F32}, [&](auto) { return Tiny; }) + 1,
           [](std::size_t) { return fromReal(Scalar::F32, 1); });
}

#ifdef SE_WITH_LLVM
class LLVM : public testing::Test {
protected:
  void SetUp() override { requireCompiler("host"); }
};

void checkOnHost(void (*Build)(Probe &), HostFeatures Features) {
  auto Compiler = makeLLVMCompiler(Features);
  Probe P(Compiler->getTarget());
  Build(P);
  P.run(getDevice("host"), *Compiler);
}

TEST_F(LLVM, NeedsNoExtensionOfTheProcessor) {
  for (auto *Build :
       {probeExactOperations, probeLibraryFunctions, probeShortFloats})
    checkOnHost(Build, HostFeatures::Baseline);
}

TEST_F(LLVM, IgnoresTheProgramsRoundingMode) {
  auto Run = [] {
    std::fesetround(FE_UPWARD);
    checkOnHost(probeRounding, HostFeatures::Native);
    std::exit(testing::Test::HasFailure());
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}

/// The size of all executable memory that no file backs.
std::size_t countGeneratedBytes() {
  std::ifstream Maps("/proc/self/maps");
  std::size_t Total = 0;
  for (std::string Line; std::getline(Maps, Line);)
    if (Line.find(" r-xp 00000000 00:00 0") != std::string::npos)
      Total += std::stoull(Line.substr(Line.find('-') + 1), nullptr, 16) -
               std::stoull(Line, nullptr, 16);
  return Total;
}

TEST_F(LLVM, DroppingAKernelFreesItsCode) {
  auto Compiler = makeLLVMCompiler(HostFeatures::Native);
  Probe P(Compiler->getTarget());
  probeRounding(P);
  waitForReleases();
  std::size_t Before = countGeneratedBytes();
  auto Kernel = valueOf(compileKernel(Access::getState(getDevice("host")),
                                      P.finish(), *Compiler));
  EXPECT_GT(countGeneratedBytes(), Before);
  Kernel.reset();
  EXPECT_EQ(countGeneratedBytes(), Before);
}
#endif

#ifdef SE_WITH_NVRTC
Expected<std::string> compileForCUDA(void (*Build)(Probe &), int Capability) {
  auto Compiler = makeNVRTCCompiler(
      {.ComputeCapability = Capability, .DriverVersion = 13000}, nullptr);
  Probe P(Compiler->getTarget());
  Build(P);
  ir::Function Code = P.finish();
  EXPECT_OK(verify(Code, Compiler->getTarget()));
  return Compiler->compile(print(Code, Compiler->getTarget()));
}

TEST(NVRTC, CompilesEveryCaseWithoutAGPU) {
  for (auto *Build : {probeExactOperations, probeLibraryFunctions,
                      probeConversions, probeShortFloats, probeConstants,
                      probeMemory, probeLanesAndControl, probeGroups})
    EXPECT_THAT(valueOf(compileForCUDA(Build, 90)),
                testing::StartsWith("\177ELF"));
}

TEST(NVRTC, GivesPTXForAGPUThatItDoesNotKnow) {
  std::string PTX = valueOf(compileForCUDA(probeMemory, 999));
  EXPECT_THAT(PTX, HasSubstr(".entry probe"));
  EXPECT_THAT(PTX, HasSubstr("ld.global.nc.v4."));
  EXPECT_THAT(PTX, HasSubstr("st.global.v4."));
}

TEST(NVRTC, IsIdentifiedWithoutBeingLoaded) {
  auto Run = [] {
    auto Compiler = makeNVRTCCompiler({90, 13000}, nullptr);
    bool IsIdentified = Compiler->getIdentity().hasValue();
    std::exit(!IsIdentified ||
              dlopen("libnvrtc.so.13", RTLD_NOW | RTLD_NOLOAD));
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}
#endif

TEST(OpenCLText, EnablesFloat64OnlyWhereItIsUsed) {
  CodeTarget Target{.Language = Dialect::OpenCL, .MaxGroupSize = 64};
  Probe Single(Target);
  probeRounding(Single);
  EXPECT_THAT(print(Single.finish(), Target),
              AllOf(Not(HasSubstr("fp64")), Not(HasSubstr("double"))));
  Probe Double(Target);
  probeConstants(Double);
  EXPECT_THAT(print(Double.finish(), Target), HasSubstr("cl_khr_fp64"));
}

} // namespace
} // namespace streamexecutor::test
