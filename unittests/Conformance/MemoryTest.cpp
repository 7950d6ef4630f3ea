#include <algorithm>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

/// Starts with an empty cache, and restores the limit.
class Pool : public ConformanceTest {
protected:
  void SetUp() override {
    ConformanceTest::SetUp();
    if (!hasDevice())
      return;
    Limit = device().getMemoryLimit();
    ASSERT_OK(device().trimMemory());
    ASSERT_EQ(statistics().BytesInUse, 0U);
    ASSERT_EQ(statistics().BytesReserved, 0U);
  }
  void TearDown() override {
    if (hasDevice())
      device().setMemoryLimit(Limit);
  }

  DeviceStatistics statistics() const { return device().getStatistics(); }
  Expected<WordMemory> allocateMiB(std::size_t Count) const {
    return device().allocateDeviceMemory<Word>(Count * MiB / sizeof(Word));
  }

private:
  std::size_t Limit = 0;
};
SE_TEST_ON_EVERY_DEVICE(Pool);

TEST_P(Pool, CountsWhatLiveAllocationsAskedFor) {
  device().resetPeakBytesInUse();
  WordMemory Small = allocate(31);
  WordMemory Large = allocate(100003);
  auto Pinned = pin(Words(1000));
  EXPECT_EQ(statistics().BytesInUse, 4U * 100034);
  EXPECT_GE(statistics().BytesReserved, 4U * 100034);
  Large = {};
  EXPECT_EQ(statistics().BytesInUse, 4U * 31);
  EXPECT_EQ(statistics().PeakBytesInUse, 4U * 100034);
  device().resetPeakBytesInUse();
  EXPECT_EQ(statistics().PeakBytesInUse, 4U * 31);
}

TEST_P(Pool, KeepsDroppedBlocksUntilTrimmed) {
  ASSERT_OK(makeStream().thenFill(allocate(MiB), 0));
  std::uint64_t Reserved = statistics().BytesReserved;
  EXPECT_GE(Reserved, 4 * MiB);
  for (int I = 0; I < 10; ++I)
    ASSERT_OK(makeStream().thenFill(allocate(MiB), 0));
  EXPECT_EQ(statistics().BytesReserved, Reserved);
  ASSERT_OK(device().trimMemory());
  EXPECT_EQ(statistics().BytesReserved, 0U);
}

TEST_P(Pool, LiveAllocationsAreApartAndSurviveTrimming) {
  std::vector<WordMemory> Live;
  for (Word I = 0; I < 60; ++I) {
    Live.push_back(upload(makeWords(1 + I * I * 7, I)));
    upload(Words(1 + I * I * 7));
  }
  ASSERT_OK(device().trimMemory());
  for (Word I = 0; I < 60; ++I)
    EXPECT_EQ(download(Live[I]), makeWords(1 + I * I * 7, I));
}

TEST_P(Pool, ASliceKeepsItsAllocationAlive) {
  WordSlice Tail = upload({1, 2, 3}).asSlice().slice(1);
  WordMemory Successor = upload({7, 8, 9});
  EXPECT_THAT(download(Tail), ElementsAre(2, 3));
}

TEST_P(Pool, RefusesToPassItsLimitAndRecovers) {
  device().setMemoryLimit(16 * MiB);
  EXPECT_EQ(device().getMemoryLimit(), 16 * MiB);
  WordMemory First = valueOf(allocateMiB(12));
  EXPECT_THAT(allocateMiB(8),
              failsWith(absl::StatusCode::kResourceExhausted, "limit"));
  EXPECT_EQ(statistics().BytesInUse, 12 * MiB);
  First = {};
  EXPECT_OK(allocateMiB(8));
  EXPECT_LE(statistics().BytesReserved, 16 * MiB);
}

TEST_P(Pool, GivesOutAllOfItsLimit) {
  device().setMemoryLimit(17 * MiB);
  EXPECT_OK(allocateMiB(17));
}

TEST_P(Pool, FreesItsCacheBeforeItReportsOutOfMemory) {
  device().setMemoryLimit(32 * MiB);
  Stream S = makeStream();
  for (std::size_t Size : {16, 24, 10, 30}) {
    ASSERT_OK(S.thenFill(valueOf(allocateMiB(Size)), 1));
    EXPECT_LE(statistics().BytesReserved, 32 * MiB);
  }
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_P(Pool, ALowerLimitSparesLiveAllocations) {
  WordMemory Memory = upload(makeWords(MiB));
  device().setMemoryLimit(MiB);
  EXPECT_THAT(allocateMiB(1), failsWith(absl::StatusCode::kResourceExhausted));
  EXPECT_EQ(download(Memory), makeWords(MiB));
}

TEST_P(Pool, StaysSmallWhenStreamsTakeTurns) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory Sum = upload(Words(MiB / 4));
  Stream Producer = makeStream();
  Stream Consumer = makeStream();
  device().setMemoryLimit(8 * MiB);
  for (Word Step = 1; Step <= 50; ++Step) {
    WordMemory Temporary = valueOf(allocateMiB(1));
    Consumer.thenWait(Producer.thenFill(Temporary, Step));
    ASSERT_OK(thenAxpy(Consumer, Axpy, 1, Temporary, Sum));
  }
  EXPECT_EQ(download(Sum), Words(MiB / 4, 1275));
}

using Memory = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Memory);

TEST_P(Memory, MayBeEmpty) {
  WordMemory Empty = allocate(0);
  auto Pinned = pin({});
  auto Registered = valueOf(device().registerHostMemory(std::span<Word>()));
  EXPECT_EQ(Empty.getByteCount(), 0U);
  EXPECT_EQ(Pinned.getElementCount(), 0U);
  EXPECT_OK(makeStream()
                .thenFill(Empty, 1)
                .thenCopyH2D(Pinned, Empty)
                .thenCopyD2D(Empty, Empty)
                .thenCopyD2H(Empty, Registered)
                .blockHostUntilDone());
}

TEST_P(Memory, IsManagedWhereTheDeviceSaysSo) {
  auto Managed = device().allocateManagedMemory<Word>(257);
  if (!device().getDescription().HasManagedMemory) {
    EXPECT_THAT(Managed, failsWith("managed"));
    return;
  }
  ASSERT_OK(Managed);
  EXPECT_EQ(device().getStatistics().BytesInUse, 0U);
  Words Values = makeWords(257);
  std::ranges::copy(Values, Managed->getPointer());
  Stream S = makeStream();
  thenAxpy(S, loadAxpy(), 2, upload(Values), *Managed);
  ASSERT_OK(S.blockHostUntilDone());
  Words Wanted = axpyOf(2, Values, Values);
  EXPECT_EQ(Words(Managed->getPointer(), Managed->getPointer() + 257), Wanted);
  EXPECT_EQ(download(*Managed), Wanted);
  EXPECT_OK(device().allocateManagedMemory<Word>(0));
}

} // namespace
} // namespace streamexecutor::test
