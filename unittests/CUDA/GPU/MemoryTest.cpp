/// \file
/// Managed memory, host registrations and long pitches on a real GPU.

#include <algorithm>
#include <span>

#include <cuda_runtime_api.h>

#include "GPUTest.h"

namespace streamexecutor::test {
namespace {

using Memory = GPUTest;
using testing::ElementsAre;

bool isPageLocked(const void *Pointer) {
  cudaPointerAttributes Attributes = {};
  EXPECT_EQ(cudaPointerGetAttributes(&Attributes, Pointer), cudaSuccess);
  return Attributes.type == cudaMemoryTypeHost;
}

// The limit on managed memory is tested on the fake driver only: if it broke,
// asking a real card for too much could hang it.
TEST_F(Memory, ManagedMemoryIsSeenByBothSides) {
  auto Data = valueOf(gpu().allocateManagedMemory<int>(257));
  std::span<int> OnHost(Data.getPointer(), 257);
  std::ranges::copy(countFrom(0, 257), OnHost.begin());
  EXPECT_OK(valueOf(gpu().createStream())
                .thenLaunch(257, 1, valueOf(load<AddTo>("addTo")), Data, 3, 257)
                .blockHostUntilDone());
  EXPECT_TRUE(std::ranges::equal(OnHost, countFrom(3, 257)));
}

TEST_F(Memory, RegistrationsMayRepeatAndOverlap) {
  constexpr std::size_t Count = 100003;
  std::vector<int> Host = countFrom(0, Count);
  std::span<int> All = Host;
  auto Middle = valueOf(gpu().registerHostMemory(All.subspan(5000, 31)));
  auto Tail = valueOf(gpu().registerHostMemory(All.subspan(5010)));
  auto Whole = valueOf(gpu().registerHostMemory(All));
  auto Again = valueOf(gpu().registerHostMemory(All));
  Whole = {};
  Middle = {};
  for (std::size_t I : {0UL, 4999UL, 5000UL, 5031UL, Count - 1})
    EXPECT_TRUE(isPageLocked(&Host[I])) << I;

  Ints Data = valueOf(gpu().allocateDeviceMemory<int>(Count));
  Stream S = valueOf(gpu().createStream());
  EXPECT_OK(S.thenCopyH2D(Again, Data).blockHostUntilDone());
  EXPECT_EQ(download(Data), countFrom(0, Count));

  S.thenFill(Data, -1).thenCopyD2H(
      Data, Again,
      CopyRegion{.Width = 20, .Height = 20, .Destination = {.Row = 1000}});
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(std::ranges::count(Host, -1), 400);
  EXPECT_EQ(Host[5019], -1);

  Again = {};
  Tail = {};
  EXPECT_FALSE(isPageLocked(&Host[0]));
  EXPECT_FALSE(isPageLocked(&Host[Count - 1]));
}

TEST_F(Memory, RegistrationsMayShareAPage) {
  alignas(64) int Host[16] = {};
  auto First = valueOf(gpu().registerHostMemory(std::span<int>(Host, 8)));
  auto Second = valueOf(gpu().registerHostMemory(std::span<int>(Host + 8, 8)));
  First = {};
  EXPECT_TRUE(isPageLocked(&Host[8]));
  Ints Data = upload(countFrom(1, 8));
  EXPECT_OK(valueOf(gpu().createStream())
                .thenCopyD2H(Data, Second)
                .blockHostUntilDone());
  EXPECT_TRUE(std::ranges::equal(Second, countFrom(1, 8)));
}

TEST_F(Memory, PagesThatOthersLockedStayLocked) {
  std::vector<int> Host = countFrom(0, 30000);
  std::span<int> All = Host;
  ASSERT_EQ(cudaHostRegister(&Host[10000], 10000 * sizeof(int), 0),
            cudaSuccess);
  for (std::size_t Start : {0, 10000, 15000}) {
    auto Registered = valueOf(gpu().registerHostMemory(All.subspan(Start)));
    Ints Data = valueOf(gpu().allocateDeviceMemory<int>(30000 - Start));
    EXPECT_OK(valueOf(gpu().createStream())
                  .thenCopyH2D(Registered, Data)
                  .blockHostUntilDone());
    EXPECT_EQ(download(Data), countFrom(Start, 30000 - Start));
  }
  EXPECT_EQ(cudaHostUnregister(&Host[10000]), cudaSuccess);
}

TEST_F(Memory, AllocatedHostMemoryMayBeRegistered) {
  auto Pinned = valueOf(gpu().allocateHostMemory<int>(257));
  EXPECT_OK(gpu().registerHostMemory(std::span(Pinned.begin(), Pinned.end())));
  EXPECT_TRUE(isPageLocked(Pinned.getPointer()));
}

TEST_F(Memory, PitchesMayExceedTheDriversLimit) {
  constexpr std::size_t Pitch = (std::size_t{1} << 29) + 4;
  if (gpu().getDescription().TotalMemoryBytes < 4 * Pitch * sizeof(int))
    GTEST_SKIP() << "the GPU is too small";
  Ints Wide = valueOf(gpu().allocateDeviceMemory<int>(Pitch + 8));
  Ints Packed = upload(countFrom(1, 8));
  Stream S = valueOf(gpu().createStream());
  auto Far = Wide.asSlice().slice(Pitch, 8);

  S.thenFill(Far, 0).thenCopyD2D(
      Packed, Wide,
      CopyRegion{.Width = 4, .Height = 2, .Destination = {.Row = Pitch}});
  EXPECT_THAT(download(Far), ElementsAre(5, 6, 7, 8, 0, 0, 0, 0));
  S.thenFill(Far, 0).thenCopyD2D(
      Packed, Wide,
      CopyRegion{
          .Width = 2, .Height = 2, .Depth = 2, .Destination = {4, Pitch}});
  EXPECT_THAT(download(Far), ElementsAre(5, 6, 0, 0, 7, 8, 0, 0));
  EXPECT_OK(S.blockHostUntilDone());
}

} // namespace
} // namespace streamexecutor::test
