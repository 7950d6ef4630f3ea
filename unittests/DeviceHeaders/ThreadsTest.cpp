/// \file
/// Ranges, reductions, atomics and printing.

#include <algorithm>
#include <cmath>
#include <random>

#include "DeviceHeaderTest.h"

namespace streamexecutor::test {
namespace {

TEST_P(DeviceHeaderTest, RangesVisitEachIndexOnce) {
  auto Count = load<long long, View<int, 2>>("count_visits");
  for (int End : {1, 31, 257, 100003}) {
    Array Visits = asArray(std::vector<int>(2 * End), {2, End});
    ASSERT_OK(stream().thenLaunch(48, 3, Count, 2, Visits));
    std::vector<int> Wanted(2 * End);
    for (int I = 2; I < End; ++I) {
      Wanted[I] = 1;
      Wanted[End + I] = 3;
    }
    EXPECT_EQ(read<int>(Visits), Wanted);
  }
}

struct Totals {
  unsigned Chained = 0;
  unsigned SumOfA = 0;
  unsigned SumOfB = 0;
  unsigned MostB = 0;
  unsigned LeastByte = 255;
};

Totals addUp(const std::vector<unsigned> &Maps, int Begin, int End) {
  Totals Result;
  for (int I = Begin; I < End; ++I) {
    unsigned A = Maps[2 * I];
    unsigned B = Maps[(2 * I) + 1];
    Result = {(A * Result.Chained) + B, Result.SumOfA + A, Result.SumOfB + B,
              std::max(Result.MostB, B), std::min(Result.LeastByte, B % 256)};
  }
  return Result;
}

TEST_P(DeviceHeaderTest, ReductionsKeepTheOrderInBlocksOfAnyShape) {
  auto Reduce = load<View<const unsigned, 2>, View<unsigned, 2>>("reduce");
  std::mt19937 Random(1);
  for (BlockDimensions Block : std::vector<BlockDimensions>{
           1, 31, 32, 33, 257, 1024, {5, 7, 3}, {16, 16}}) {
    auto Size = static_cast<int>(Block.X * Block.Y * Block.Z);
    std::vector<unsigned> Maps(3 * Size * 2);
    std::ranges::generate(Maps, [&] { return Random() | 1; });
    Array Out = empty({3 * Size, 6}, DType::UInt32);
    ASSERT_OK(stream().thenLaunch(Block, 3, Reduce,
                                  asArray(Maps, {3 * Size, 2}), Out));
    std::vector<unsigned> Wanted;
    for (int Start = 0; Start < 3 * Size; Start += Size) {
      Totals All = addUp(Maps, Start, Start + Size);
      for (int I = 0; I < Size; ++I) {
        int First = I / 32 * 32;
        Totals Warp =
            addUp(Maps, Start + First, Start + std::min(First + 32, Size));
        Wanted.insert(Wanted.end(), {Warp.Chained, All.Chained, All.SumOfA,
                                     All.SumOfB, All.MostB, Warp.LeastByte});
      }
    }
    EXPECT_EQ(read<unsigned>(Out), Wanted) << "blocks of " << Size;
  }
}

/// Gives the cells. Every partial sum is exact, even in BFloat16.
template <typename T>
std::vector<double>
runAtomics(Stream &S, const Kernel<View<const T, 1>, View<T, 1>, View<T, 1>> &K,
           std::vector<double> Values) {
  Array Cells = asArray(std::vector<T>{T(0), T(1), T(1), T(9), T(0)});
  Array Exchanged = empty({Values.size()}, getDType<T>());
  S.thenLaunch(40, 4, K, asArray(std::vector<T>(Values.begin(), Values.end())),
               Cells, Exchanged);
  EXPECT_OK(S.blockHostUntilDone());
  std::vector<double> Result = valueOf(Cells.toVector<double>());
  // Exchanges neither lose nor repeat a value.
  std::vector<double> Seen = valueOf(Exchanged.toVector<double>());
  Seen.push_back(Result[3]);
  Values.push_back(9);
  EXPECT_TRUE(std::ranges::is_permutation(Seen, Values, [](double A, double B) {
    return A == B || (std::isnan(A) && std::isnan(B));
  }));
  Result.erase(Result.begin() + 3);
  return Result;
}

TEST_P(DeviceHeaderTest, AtomicsLoseNoUpdate) {
  auto Check = [&]<typename T>(const char *Name, T) {
    SCOPED_TRACE(Name);
    auto K = load<View<const T, 1>, View<T, 1>, View<T, 1>>(Name);
    std::vector<double> Values(200, 1);
    Values[77] = std::is_unsigned_v<T> ? 0 : -5;
    Values[133] = std::is_unsigned_v<T> ? 3e9 : 7;
    EXPECT_THAT(runAtomics(stream(), K, Values),
                testing::ElementsAre(198 + Values[77] + Values[133], Values[77],
                                     Values[133], 200));
    if (std::is_integral_v<T>)
      return;
    Values[50] = NAN;
    using testing::IsNan;
    EXPECT_THAT(runAtomics(stream(), K, Values),
                testing::ElementsAre(IsNan(), IsNan(), IsNan(), 200));
  };
  Check("atomics_short", short{});
  Check("atomics_int", 0);
  Check("atomics_long", 0L);
  Check("atomics_unsigned", 0U);
  Check("atomics_half", Half());
  Check("atomics_bfloat", BFloat16());
  Check("atomics_float", 0.0F);
  Check("atomics_double", 0.0);
}

TEST_P(DeviceHeaderTest, PrintTakesShortFloats) {
  auto Greet = load<Half>("greet");
  testing::internal::CaptureStdout();
  Error Status = stream().thenLaunch(64, 2, Greet, 1.25).blockHostUntilDone();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "thread 1 has 1.25 and text, 100%\n");
  EXPECT_OK(Status);
}

} // namespace
} // namespace streamexecutor::test
