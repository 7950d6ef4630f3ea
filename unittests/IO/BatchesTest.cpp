#include <numeric>
#include <ranges>
#include <stdexcept>

#include "Array/ArrayTest.h"
#include "Executor/Access.h"
#include "Executor/DeviceState.h"

namespace streamexecutor::test {
namespace {

using Batching = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(Batching);

static_assert(std::ranges::input_range<Batches>);

std::vector<Array> keepAll(Batches Source) {
  std::vector<Array> Kept;
  for (const Array &Batch : Source)
    Kept.push_back(Batch);
  return Kept;
}

/// Writes 0, 1, 2, ... up to `Stop`.
struct Counter {
  std::size_t operator()(std::span<std::int64_t> Room) {
    ++*Calls;
    auto Count = std::min<std::int64_t>(std::ssize(Room), Stop - Next);
    std::iota(Room.begin(), Room.begin() + Count, Next);
    Next += Count;
    return Count;
  }

  std::int64_t Stop;
  int *Calls;
  std::int64_t Next = 0;
};

TEST_P(Batching, KeptBatchesHoldTheRangeInOrder) {
  for (auto [Rows, BatchSize] : {std::pair<std::int64_t, std::int64_t>(0, 4),
                                 {1, INT64_MAX},
                                 {32, 8},
                                 {257, 31},
                                 {250007, 100003}}) {
    Integers Values = makeNumbers(Rows * 3);
    Integers Found;
    std::int64_t Left = Rows;
    for (const Array &Batch : keepAll(batches(Values, {-1, 3}, BatchSize))) {
      ASSERT_GT(Left, 0);
      EXPECT_EQ(Batch.getShape(), Shape(std::min(Left, BatchSize), 3));
      EXPECT_EQ(Batch.getDevice(), device());
      Left -= Batch.getShape()[0];
      Integers Part = integersOf(Batch);
      Found.insert(Found.end(), Part.begin(), Part.end());
    }
    EXPECT_TRUE(Found == Values) << Rows;
  }
}

TEST_P(Batching, ATemporaryRangeIsKept) {
  Batches Source = batches(Integers{1, 2, 3, 4, 5}, 3);
  Integers InItsPlace(5, -1);
  std::vector<Array> Kept = keepAll(std::move(Source));
  ASSERT_EQ(Kept.size(), 2);
  EXPECT_TRUE(holds(Kept[0], 3, {1, 2, 3}));
  EXPECT_TRUE(holds(Kept[1], 2, {4, 5}));
}

TEST_P(Batching, ACallbackFillsBatchesUntilItGivesNothing) {
  int Calls = 0;
  std::vector<Array> Kept =
      keepAll(batches<std::int64_t>({2, 2}, Counter{10, &Calls}));
  ASSERT_EQ(Kept.size(), 3);
  EXPECT_TRUE(holds(Kept[0], {2, 2}, {0, 1, 2, 3}));
  EXPECT_TRUE(holds(Kept[1], {2, 2}, {4, 5, 6, 7}));
  EXPECT_TRUE(holds(Kept[2], {1, 2}, {8, 9}));
  EXPECT_EQ(Calls, 4);
}

TEST_P(Batching, ALoopThatLeavesEarlyIsOneBatchAheadAndCanGoOn) {
  int Calls = 0;
  Batches Source = batches<std::int64_t>(2, Counter{100, &Calls});
  EXPECT_EQ(Calls, 0);
  EXPECT_TRUE(holds(*Source.begin(), 2, {0, 1}));
  EXPECT_EQ(Calls, 2);
  EXPECT_TRUE(holds(*Source.begin(), 2, {2, 3}));
}

TEST_P(Batching, LeavingEarlyFreesAllButWhatIsKept) {
  Meter Used(device());
  Array First = *batches(Integers(MiB, 7), MiB / 4).begin();
  EXPECT_EQ(Used.getAddedBytes(), 2 * MiB);
  EXPECT_TRUE(integersOf(First) == Integers(MiB / 4, 7));
}

TEST_P(Batching, UploadsGoOnWhileTheCurrentStreamIsBusy) {
  Integers Values = makeNumbers(300009);
  Stream Reader = makeStream();
  Gate Busy(stream());
  std::vector<Array> Kept = keepAll(batches(Values, 100003));
  StreamScope Scope(Reader);
  EXPECT_EQ(numberOf(Kept.at(2)(-1)), Values.back());
  EXPECT_FALSE(Busy.isOpen());
}

TEST_P(Batching, ALongLoopRunsInBoundedMemory) {
  constexpr std::int64_t Size = MiB / 2;
  constexpr int Steps = 100;
  ASSERT_OK(device().blockHostUntilDone());
  ASSERT_OK(device().trimMemory());
  int Step = 0;
  auto Fill = [&](std::span<std::int64_t> Room) {
    Room.back() = ++Step;
    return Step <= Steps ? Room.size() : 0;
  };
  Array Total = asArray(std::int64_t{0});
  for (const Array &Batch : batches<std::int64_t>(Size, Fill))
    Total = Total + Batch(-1);
  EXPECT_EQ(numberOf(Total), Steps * (Steps + 1) / 2);
  // 400 MiB went through.
  EXPECT_LT(device().getStatistics().BytesReserved, 128 * MiB);
  EXPECT_LT(
      detail::Access::getState(device()).getHostPool().getUsage().Reserved,
      128 * MiB);
}

TEST_P(Batching, AnErrorIsTheLastBatchAndLosesNoEarlierOne) {
  using Result = Expected<std::size_t>;
  const std::pair<std::function<Result()>, const char *> Cases[] = {
      {[] { return make_error("the disk is gone"); }, "the disk is gone"},
      {[]() -> Result { throw std::runtime_error("thrown"); }, "thrown"},
      {[] { return 3; }, "multiple of 2"},
      {[] { return 6; }, "up to 4"}};
  for (const auto &Case : Cases) {
    int Calls = 0;
    std::vector<Array> Kept =
        keepAll(batches<int>({2, 2}, [&](std::span<int> Room) -> Result {
          std::ranges::fill(Room, 5);
          return ++Calls == 1 ? Result(4) : Case.first();
        }));
    ASSERT_EQ(Kept.size(), 2);
    EXPECT_TRUE(holds(Kept[0], {2, 2}, {5, 5, 5, 5}));
    EXPECT_THAT(Kept[1], failsWith("batches", Case.second));
    EXPECT_EQ(Calls, 2);
  }
}

TEST_P(Batching, BadArgumentsGiveOneFailedBatch) {
  using testing::ElementsAre;
  Integers Values(6);
  int Calls = 0;
  EXPECT_THAT(keepAll(batches(Values, 0)), ElementsAre(failsWith("of 0")));
  EXPECT_THAT(keepAll(batches(Values, {-1, 4}, 2)),
              ElementsAre(failsWith("6 elements")));
  EXPECT_THAT(keepAll(batches(Integers(1), {}, 2)),
              ElementsAre(failsWith("shape ()")));
  EXPECT_THAT(keepAll(batches<std::int64_t>({0, 3}, Counter{1, &Calls})),
              ElementsAre(failsWith("(0, 3)")));
  MemoryLimit Small(device(), MiB);
  EXPECT_THAT(keepAll(batches<std::int64_t>(MiB, Counter{1, &Calls})),
              ElementsAre(failsWith("out of memory")));
  EXPECT_EQ(Calls, 0);
}

} // namespace
} // namespace streamexecutor::test
