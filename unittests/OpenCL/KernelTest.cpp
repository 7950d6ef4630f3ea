#include <filesystem>
#include <fstream>
#include <numeric>

#include "Executor/Interop.h"
#include "OpenCLTest.h"
#include "absl/cleanup/cleanup.h"
#include "opencl/OpenCLDevice.h"
#include "opencl/OpenCLProgram.h"

namespace streamexecutor::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Scratch = SharedDeviceMemory<int>;

SE_TEST_ON_EVERY_OPENCL_DEVICE(OpenCLKernels);

constexpr const char *Increment =
    "__kernel void k(__global int *X) { X[get_global_id(0)] += 1; }";

TEST_P(OpenCLKernels, BrokenTextGivesTheBuildLog) {
  EXPECT_THAT(compile<>("__kernel void k(void) { int X = misspelt; }"),
              failsWith(absl::StatusCode::kInvalidArgument, "misspelt"));
  EXPECT_OK(compile<Ints>(Increment));
}

TEST_P(OpenCLKernels, AMissingNameListsTheKernelsPresent) {
  EXPECT_THAT(
      compile<>("__kernel void first(void) {}\n"
                "__kernel void second(void) {}",
                "third"),
      failsWith(absl::StatusCode::kNotFound, "'third'", "first", "second"));
  EXPECT_THAT(compile<>(""), failsWith("no kernel named 'k'", "none"));
}

TEST_P(OpenCLKernels, AKernelWithoutParametersHidesNoOthersTypes) {
  std::string Text = std::string("__kernel void idle(void) {}\n") + Increment;
  EXPECT_OK(compile<>(Text, "idle"));
  EXPECT_OK(compile<Ints>(Text));
  EXPECT_THAT(compile<GlobalDeviceMemory<float>>(Text), failsWith("int *X"));
  EXPECT_OK(compile<Ints>(Text + "__kernel void caller(int N) { idle(); }"));
}

TEST_P(OpenCLKernels, NullTextIsAnError) {
  MultiKernelLoaderSpec Spec;
  Spec.addOpenCLTextInMemory("k", nullptr);
  EXPECT_THAT(device().createKernel<Kernel<>>(Spec), failsWith("null"));
}

TEST_P(OpenCLKernels, LoadFromFilesAndFindHeadersBesideThem) {
  std::string Folder = testing::TempDir() + "OpenCLFilesXXXXXX";
  ASSERT_NE(mkdtemp(Folder.data()), nullptr);
  absl::Cleanup Remove = [&] { std::filesystem::remove_all(Folder); };
  auto Load = [&](const std::string &Name, const std::string &Text) {
    std::ofstream(Folder + "/" + Name) << Text;
    MultiKernelLoaderSpec Spec;
    Spec.addOpenCLFile("k", Folder + "/" + Name);
    return device().createKernel<Kernel<Ints>>(Spec);
  };

  std::ofstream(Folder + "/answer.h") << "#define ANSWER 42\n";
  auto K = valueOf(Load("windows.cl",
                        "\xEF\xBB\xBF#include \"answer.h\"\r\n"
                        "__kernel void k(__global int *X) { *X = ANSWER; }"));
  Ints X = upload({0});
  ASSERT_OK(makeStream().thenLaunch(1, 1, K, X).blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(42));

  EXPECT_THAT(Load("broken.cl", "nonsense"),
              failsWith("broken.cl", "nonsense"));
  EXPECT_THAT(Load("binary.cl", std::string("ab\0c", 4)),
              failsWith("binary.cl", "binary data"));
  EXPECT_THAT(Load("absent/k.cl", ""), failsWith("absent/k.cl"));
}

TEST_P(OpenCLKernels, ProgramsAreRebuiltFromTheirBinariesWithTheirOptions) {
  const auto &Context =
      static_cast<detail::OpenCLDevice &>(detail::getPlatformDevice(device()))
          .getContext();
  auto Built = valueOf(detail::buildProgram(
      Context, {"__kernel void NAME(void) {}", "-DNAME=chosen"}));
  std::string Binary = valueOf(detail::getProgramBinary(Built.get()));
  auto Rebuilt = valueOf(detail::buildProgramFromBinary(Context, Binary, ""));
  EXPECT_OK(detail::findKernel(Rebuilt.get(), "chosen"));
}

TEST_P(OpenCLKernels, EachLocalArgumentHasItsOwnMemory) {
  auto K = valueOf(compile<Scratch, Ints, Scratch, Scratch>(R"(
    __kernel void k(__local int *A, __global int *X, __local int *B,
                    __local int *Unused) {
      size_t I = get_local_id(0);
      A[I] = X[I];
      B[I] = 100 * X[I];
      barrier(CLK_LOCAL_MEM_FENCE);
      X[I] = A[3 - I] + B[I];
    })"));
  Ints X = upload({1, 2, 3, 4});
  auto Four = Scratch::makeFromElementCount(4);
  ASSERT_OK(
      makeStream()
          .thenLaunch(4, 1, K, Four, X, Four, Scratch::makeFromElementCount(0))
          .blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(104, 203, 302, 401));
}

TEST_P(OpenCLKernels, EmptyMemoryArrivesAsANullPointer) {
  auto K = valueOf(compile<Ints, Ints>(
      "__kernel void k(__global int *X, __global int *Y) { *X += !Y; }"));
  Ints X = upload({0});
  ASSERT_OK(makeStream()
                .thenLaunch(1, 1, K, X, upload({}))
                .thenLaunch(1, 1, K, X, X.asSlice().slice(0, 0))
                .thenLaunch(1, 1, K, X, upload({5}))
                .blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(2));
}

TEST_P(OpenCLKernels, AlignedSlicesWorkAndOthersAreRefused) {
  auto K = valueOf(compile<Ints>(Increment));
  std::size_t Step =
      device().getDescription().SliceAlignmentBytes / sizeof(int);
  std::vector<int> Values(3 * Step);
  std::iota(Values.begin(), Values.end(), 0);
  Ints X = upload(Values);
  Stream S = makeStream();
  S.thenLaunch(1, 2, K, X.asSlice().slice(Step, 2))
      .thenLaunch(1, 1, K, X)
      .thenLaunch(1, 1, K, X.asSlice().slice(2 * Step));
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(S.thenLaunch(1, 1, K, X.asSlice().slice(1)).takeError(),
              failsWith("align"));
  for (std::size_t Index : {std::size_t{0}, Step, Step + 1, 2 * Step})
    ++Values[Index];
  EXPECT_EQ(download(X), Values);
}

TEST_P(OpenCLKernels, StructuresAndVectorsArriveByValue) {
  struct Pair {
    char Small;
    int Large;
  };
  auto K = valueOf(compile<Pair, std::array<int, 4>, Ints>(R"(
    typedef struct { char Small; int Large; } Pair;
    __kernel void k(Pair P, int4 V, __global int *X) {
      X[0] = P.Small; X[1] = P.Large; X[2] = V.w;
    })"));
  Ints X = upload({0, 0, 0});
  Stream S = makeStream();
  Gate Held(S);
  S.thenLaunch(1, 1, K, {7, 70000}, {1, 2, 3, 4}, X);
  Held.open();
  EXPECT_THAT(download(X), ElementsAre(7, 70000, 4));
}

TEST_P(OpenCLKernels, ARequiredGroupSizeIsSuggestedAndEnforced) {
  auto K = valueOf(compile<Ints>(
      std::string("__attribute__((reqd_work_group_size(8, 1, 1))) ") +
      Increment));
  EXPECT_EQ(valueOf(K.suggestLaunchSize()).ThreadsPerBlock, 8);
  Ints X = upload(std::vector<int>(8));
  Stream S = makeStream();
  EXPECT_THAT(S.thenLaunch(4, 2, K, X).takeError(),
              failsWith("(8, 1, 1)", "(4, 1, 1)"));
  ASSERT_OK(S.thenLaunch(8, 1, K, X).blockHostUntilDone());
  EXPECT_THAT(download(X), Each(1));
}

TEST_P(OpenCLKernels, TheLargestAndTheSuggestedBlocksRun) {
  auto K = valueOf(compile<Ints>(Increment));
  for (std::int64_t Threads :
       {K.getAttributes().MaxThreadsPerBlock,
        valueOf(K.suggestLaunchSize()).ThreadsPerBlock}) {
    Ints X = upload(std::vector<int>(Threads));
    ASSERT_OK(makeStream().thenLaunch(Threads, 1, K, X).blockHostUntilDone());
    EXPECT_THAT(download(X), Each(1));
  }
}

TEST_P(OpenCLKernels, AGridOfMoreBlocksThanDriversCountIsRefused) {
  auto K = valueOf(compile<>("__kernel void k(void) {}"));
  EXPECT_THAT(makeStream().thenLaunch(1, {1 << 20, 1 << 12}, K).takeError(),
              failsWith("4294967295 blocks"));
}

TEST_P(OpenCLKernels, OwnLocalVariablesLeaveLessRoomForArguments) {
  auto K = valueOf(compile<Ints>(R"(
    __kernel void k(__global int *X) {
      __local int Tile[256];
      Tile[X[1]] = X[0];
      barrier(CLK_LOCAL_MEM_FENCE);
      X[0] = Tile[X[2]];
    })"));
  KernelAttributes Attributes = K.getAttributes();
  if (Attributes.StaticSharedBytes == 0 &&
      device().getDescription().Kind == DeviceKind::CPU)
    GTEST_SKIP() << "some versions of PoCL do not count these variables";
  EXPECT_GE(Attributes.StaticSharedBytes, 1024U);
  EXPECT_LE(Attributes.MaxDynamicSharedBytes + 1024,
            device().getDescription().MaxSharedBytesPerBlock);
  EXPECT_THAT(K.suggestLaunchSize(Attributes.MaxDynamicSharedBytes + 1),
              failsWith("shared memory"));
}

} // namespace
} // namespace streamexecutor::test
