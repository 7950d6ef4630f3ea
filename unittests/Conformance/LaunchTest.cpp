#include <algorithm>
#include <string>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

using Description = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Description);

TEST_P(Description, NamesTheDeviceAndItsPlace) {
  EXPECT_NE(device().getName(), "");
  EXPECT_EQ(device().getName(), device().getDescription().Name);
  EXPECT_EQ(device().getPlatform()->getName(), GetParam().PlatformName);
  EXPECT_EQ(device().getPlatform()->getUnavailableReason(), "");
  EXPECT_EQ(device().getIndex(), GetParam().Index);
  EXPECT_TRUE(valueOf(device().getPlatform()->getDevice(device().getIndex())) ==
              device());
  EXPECT_TRUE(makeStream().getDevice() == device());
}

TEST_P(Description, GivesUsableLimits) {
  const DeviceDescription &Facts = device().getDescription();
  EXPECT_GE(Facts.ComputeUnitCount, 1);
  EXPECT_GE(Facts.WarpSize, 1);
  EXPECT_GE(Facts.MaxThreadsPerBlock, 64);
  EXPECT_GE(Facts.MaxGridDimensions.X, 65535);
  EXPECT_GE(Facts.TotalMemoryBytes, 128 * MiB);
  EXPECT_GE(Facts.MaxSharedBytesPerBlock, 16384U);
  EXPECT_GE(Facts.SliceAlignmentBytes, 1U);
}

using Launch = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Launch);

TEST_P(Launch, ComputesEveryElementAndIsCounted) {
  AxpyKernel Axpy = loadAxpy();
  Stream S = makeStream();
  std::uint64_t Before = device().getStatistics().KernelLaunches;
  for (std::size_t Count : {0, 1, 31, 257, 100003}) {
    Words X = makeWords(Count);
    Words Y = makeWords(Count, 2);
    WordMemory Result = upload(Y);
    ASSERT_OK(thenAxpy(S, Axpy, 3, upload(X), Result).blockHostUntilDone());
    EXPECT_EQ(download(Result), axpyOf(3, X, Y));
  }
  EXPECT_EQ(device().getStatistics().KernelLaunches - Before, 5U);
}

TEST_P(Launch, TakesTheBlockFirstAndThreeDimensionsOfEach) {
  BlockDimensions Block(4, 3U, 2L);
  GridDimensions Grid(std::size_t{5}, short{2}, 7);
  Words Wanted;
  for (std::int64_t Z = 0; Z < Block.Z * Grid.Z; ++Z)
    for (std::int64_t Y = 0; Y < Block.Y * Grid.Y; ++Y)
      for (std::int64_t X = 0; X < Block.X * Grid.X; ++X) {
        Wanted.push_back(packPosition(X / Block.X, Y / Block.Y, Z / Block.Z));
        Wanted.push_back(packPosition(X % Block.X, Y % Block.Y, Z % Block.Z));
      }
  WordMemory Out = allocate(Wanted.size());
  auto Positions = load<PositionsKernel>(getPositionsSpec());
  ASSERT_OK(makeStream().thenLaunch(Block, Grid, Positions, Out));
  EXPECT_EQ(download(Out), Wanted);
}

TEST_P(Launch, PassesNumbersOfEveryWidthAndStructs) {
  auto Echo = load<EchoKernel>(getEchoSpec());
  auto Out = valueOf(device().allocateDeviceMemory<std::int64_t>(8));
  std::vector<std::int64_t> Found(8);
  Stream S = makeStream();
  S.thenLaunch(1, 1, Echo, std::int8_t{-5}, INT64_MIN + 1, std::uint16_t{65535},
               -1e6F, Record{-7, INT64_MAX, 12.0F}, INT32_MIN, Out);
  ASSERT_OK(S.thenCopyD2H(Out, Found));
  EXPECT_THAT(Found, ElementsAre(-5, INT64_MIN + 1, 65535, -1000000, -7,
                                 INT64_MAX, 12, INT32_MIN));
}

TEST_P(Launch, ConvertsArgumentsAsAFunctionCallDoes) {
  auto Echo = load<EchoKernel>(getEchoSpec());
  auto Out = valueOf(device().allocateDeviceMemory<std::int64_t>(8));
  std::vector<std::int64_t> Found(8);
  Stream S = makeStream();
  S.thenLaunch(1, 1, Echo, true, -2, 'a', 40.0, {5, 6, 7}, short{-8},
               Out.asSlice());
  ASSERT_OK(S.thenCopyD2H(Out, Found));
  EXPECT_THAT(Found, ElementsAre(1, -2, 97, 40, 5, 6, 7, -8));
}

TEST_P(Launch, NeedsNoArguments) {
  auto Idle = load<IdleKernel>(getIdleSpec());
  EXPECT_OK(makeStream().thenLaunch({}, {}, Idle).blockHostUntilDone());
}

TEST_P(Launch, ASliceServesAsMemory) {
  std::size_t Step = std::max<std::size_t>(
      device().getDescription().SliceAlignmentBytes / sizeof(Word), 1);
  Words Model = makeWords(3 * Step);
  WordMemory Memory = upload(Model);
  Stream S = makeStream();
  ASSERT_OK(thenAxpy(S, loadAxpy(), 5, Memory.asSlice().slice(2 * Step),
                     Memory.asSlice().slice(Step, Step)));
  for (std::size_t I = Step; I < 2 * Step; ++I)
    Model[I] += 5 * Model[I + Step];
  EXPECT_EQ(download(Memory), Model);
}

TEST_P(Launch, ASliceWorksAtAnyOffsetOrNamesTheAlignment) {
  WordMemory X = upload({10, 20, 30});
  WordMemory Y = upload({1, 2});
  Stream S = makeStream();
  thenAxpy(S, loadAxpy(), 1, X.asSlice().slice(1), Y);
  std::size_t Alignment = device().getDescription().SliceAlignmentBytes;
  if (Alignment <= sizeof(Word)) {
    EXPECT_OK(S);
    EXPECT_THAT(download(Y), ElementsAre(21, 32));
  } else {
    EXPECT_THAT(S.takeError(), failsWith("align", std::to_string(Alignment)));
    EXPECT_THAT(download(Y), ElementsAre(1, 2));
  }
}

TEST_P(Launch, TheSameMemoryMayBeTwoArguments) {
  WordMemory Memory = upload({1, 2, 3});
  Stream S = makeStream();
  ASSERT_OK(thenAxpy(S, loadAxpy(), 2, Memory, Memory));
  EXPECT_THAT(download(Memory), ElementsAre(3, 6, 9));
}

TEST_P(Launch, EachBlockHasItsOwnSharedMemoryUpToTheStatedSize) {
  constexpr std::size_t Blocks = 9;
  auto Reverse = load<ReverseKernel>(getReverseSpec());
  std::size_t Most =
      std::min(Reverse.getAttributes().MaxDynamicSharedBytes, MiB / 4);
  Stream S = makeStream();
  for (std::size_t Count : {std::size_t{1}, std::size_t{257}, Most / 4}) {
    Words Model = makeWords(Blocks * Count);
    WordMemory Memory = upload(Model);
    auto Scratch = SharedDeviceMemory<Word>::makeFromElementCount(Count);
    ASSERT_OK(S.thenLaunch(64, Blocks, Reverse, Scratch, Memory, Count));
    for (std::size_t Block = 0; Block < Blocks; ++Block)
      std::reverse(Model.data() + Block * Count,
                   Model.data() + (Block + 1) * Count);
    EXPECT_EQ(download(Memory), Model);
  }
}

TEST_P(Launch, SharedMemoryMayBeEmpty) {
  auto Reverse = load<ReverseKernel>(getReverseSpec());
  WordMemory Memory = upload({1, 2});
  auto Scratch = SharedDeviceMemory<Word>::makeFromElementCount(0);
  ASSERT_OK(makeStream()
                .thenLaunch(64, 1, Reverse, Scratch, Memory, 0)
                .blockHostUntilDone());
  EXPECT_THAT(download(Memory), ElementsAre(1, 2));
}

TEST_P(Launch, TheSuggestedSizeCanBeLaunched) {
  AxpyKernel Axpy = loadAxpy();
  LaunchSize Size = valueOf(Axpy.suggestLaunchSize());
  ASSERT_GE(Size.ThreadsPerBlock, 1);
  ASSERT_GE(Size.BlockCount, 1);
  EXPECT_LE(Size.ThreadsPerBlock, Axpy.getAttributes().MaxThreadsPerBlock);
  auto Count = static_cast<Word>(Size.ThreadsPerBlock * Size.BlockCount);
  Words Values = makeWords(Count);
  WordMemory Memory = upload(Values);
  ASSERT_OK(makeStream().thenLaunch(Size.ThreadsPerBlock, Size.BlockCount, Axpy,
                                    1, Memory, Memory, Count));
  EXPECT_EQ(download(Memory), axpyOf(1, Values, Values));
}

TEST_P(Launch, AKernelOutlivesItsSpecAndItsText) {
  AxpyKernel Axpy;
  {
    const MultiKernelLoaderSpec &Original = getAxpySpec();
    std::string PTX = Original.getCUDAPTXInMemory().getCode(5, 0);
    std::string Text = Original.getOpenCLTextInMemory().getText();
    MultiKernelLoaderSpec Spec;
    Spec.addCUDAPTXInMemory("axpy", {{{5, 0}, PTX.c_str()}})
        .addOpenCLTextInMemory("axpy", Text.c_str())
        .addHostFunction("axpy", Original.getHostGridFunction());
    Axpy = load<AxpyKernel>(Spec);
    std::ranges::fill(PTX, '?');
    std::ranges::fill(Text, '?');
  }
  EXPECT_EQ(Axpy.getName(), "axpy");
  EXPECT_EQ(Axpy.getDemangledName(), "axpy");
  WordMemory Memory = upload({1, 2});
  Stream S = makeStream();
  ASSERT_OK(thenAxpy(S, Axpy, 1, Memory, Memory));
  EXPECT_THAT(download(Memory), ElementsAre(2, 4));
}

} // namespace
} // namespace streamexecutor::test
