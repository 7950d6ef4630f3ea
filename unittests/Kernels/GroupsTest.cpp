/// \file
/// Cooperative groups: NVIDIA's own on a GPU, and the prelude's on the host.

#include <algorithm>
#include <climits>
#include <numeric>
#include <span>

#include "Groups.se.h"
#include "KernelTest.h"

namespace streamexecutor::test {
namespace {

using Groups = KernelTest;
SE_TEST_WHERE_CUDA_SOURCE_RUNS(Groups);

TEST_P(Groups, ABlockSumsThroughItsTiles) {
  auto Sum = SE_LOAD(cu::GroupSum);
  for (int Count : {1, 31, 257, 100003}) {
    auto In = makeWholeNumbers<double>(Count, INT_MIN, INT_MAX);
    auto Total = makeZeros<double>(1);
    run(Sum, 160, countBlocks(Count, 160), upload(In), Total, Count);
    EXPECT_EQ(download(Total)[0], std::reduce(In.begin(), In.end()));
  }
}

/// What thread `T` of the kernel `tiles` stores.
std::vector<int> getTileResults(std::span<const int> In, int T) {
  auto Around = [&](int Size) { return In.subspan(T - T % Size, Size); };
  auto Sum = [&](int Size) {
    return std::reduce(Around(Size).begin(), Around(Size).end());
  };
  std::span<const int> Tile = Around(8);
  int Ballot = 0;
  int And = -1;
  int Or = 0;
  int Xor = 0;
  for (int I = 0; I < 8; ++I) {
    Ballot |= Tile[I] % 2 << I;
    And &= Tile[I] | Tile[I] >> 1;
    Or |= Tile[I] & Tile[I] >> 1;
    Xor ^= Tile[I];
  }
  auto [Least, Greatest] = std::ranges::minmax(Tile);
  int Rank = T % 8;

  std::vector<int> Results = {T, Rank, T / 8, 12, Rank / 2, 4};
  for (int From :
       {3, Rank < 2 ? Rank : Rank - 2, Rank > 4 ? Rank : Rank + 3, Rank ^ 5})
    Results.push_back(Tile[From]);
  Results.insert(Results.end(),
                 {Ballot, Least < 20 ? 1 : 0, Least < 20 ? 0 : 1, Least,
                  Greatest, And, Or, Xor, In[T] * In[T ^ 1],
                  T / 8 % 3 == 0 ? 0 : Sum(8), Sum(96), Sum(8), Sum(4)});
  return Results;
}

TEST_P(Groups, TilesShuffleVoteAndReduce) {
  auto In = makeWholeNumbers<int>(96, 0, 255);
  std::vector<int> Expected;
  for (int T = 0; T < 96; ++T)
    std::ranges::copy(getTileResults(In, T), std::back_inserter(Expected));
  for (BlockDimensions Shape :
       {BlockDimensions(96), BlockDimensions(6, 4, 4)}) {
    auto Out = makeZeros<int>(Expected.size());
    run(SE_LOAD(cu::Tiles), Shape, 1, upload(In), Out,
        static_cast<int>(Expected.size() / 96));
    EXPECT_EQ(download(Out), Expected);
  }
}

} // namespace
} // namespace streamexecutor::test
