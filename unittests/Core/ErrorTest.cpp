#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "TestSupport.h"

namespace se = streamexecutor;
using se::test::failsWith;

// Outside the library's namespace, so that its functions are found by their
// arguments.
namespace {

static_assert(!std::is_convertible_v<se::Error, bool>);
static_assert(std::is_constructible_v<bool, se::Expected<int>>);
static_assert(!std::is_constructible_v<bool, se::Expected<bool>>);
static_assert(
    std::is_same_v<decltype(*std::declval<se::Expected<int>>()), int>);
static_assert(
    std::is_same_v<decltype(std::declval<se::Expected<int>>().get()), int>);
static_assert(
    std::is_same_v<decltype(*std::declval<se::Expected<int> &>()), int &>);

TEST(Error, IsTrueOnFailureOnly) {
  EXPECT_FALSE(se::Error::success());
  EXPECT_EQ(se::Error::success().getCode(), absl::StatusCode::kOk);
  se::Error Failure = se::make_error("no luck");
  EXPECT_TRUE(Failure);
  EXPECT_EQ(Failure.getMessage(), "no luck");
  EXPECT_EQ(Failure.getCode(), absl::StatusCode::kUnknown);
  EXPECT_TRUE(se::make_error(""));
  consumeError(Failure);
}

TEST(Error, ConvertsToAndFromStatus) {
  se::Error Failure = absl::NotFoundError("absent");
  EXPECT_THAT(Failure, failsWith(absl::StatusCode::kNotFound, "absent"));
  absl::Status Back = Failure;
  EXPECT_EQ(Back, absl::NotFoundError("absent"));
  EXPECT_OK(se::Error(absl::OkStatus()));
}

TEST(Error, GivesAMessageEvenForSuccess) {
  EXPECT_EQ(consumeAndGetMessage(se::make_error("no luck")), "no luck");
  EXPECT_EQ(consumeAndGetMessage(se::Error::success()), "success");
}

TEST(Error, EndsTheProcessWhenAskedTo) {
  dieIfError(se::Error::success());
  auto Failed = testing::ExitedWithCode(EXIT_FAILURE);
  EXPECT_EXIT(dieIfError(se::make_error("no luck")), Failed, "no luck");
  se::Expected<int> Missing = se::make_error("no value");
  EXPECT_EXIT(getOrDie(Missing), Failed, "no value");
  EXPECT_EXIT(*Missing, Failed, "no value");
}

TEST(Expected, HoldsAValueOrAnError) {
  se::Expected<std::string> Text = "abc";
  ASSERT_TRUE(Text);
  EXPECT_EQ(*Text, "abc");
  EXPECT_EQ(Text->size(), 3U);
  EXPECT_OK(Text.takeError());

  Text = se::make_error("no luck");
  EXPECT_FALSE(Text);
  EXPECT_FALSE(Text.hasValue());
  EXPECT_THAT(Text.takeError(), failsWith("no luck"));
}

TEST(Expected, HoldsFalseAsAValue) {
  se::Expected<bool> Answer = false;
  EXPECT_TRUE(Answer.hasValue());
  EXPECT_FALSE(*Answer);
}

TEST(Expected, HoldsMoveOnlyTypes) {
  se::Expected<std::unique_ptr<int>> Held = std::make_unique<int>(7);
  EXPECT_EQ(*getOrDie(std::move(Held)), 7);
}

TEST(Expected, ATemporaryCanBeLoopedOver) {
  int Sum = 0;
  for (int Value : *se::Expected<std::vector<int>>(std::vector{1, 2, 3}))
    Sum += Value;
  EXPECT_EQ(Sum, 6);
}

TEST(Expected, MadeFromSuccessIsAFailure) {
  EXPECT_THAT(se::Expected<int>(se::Error::success()),
              failsWith("without a value"));
}

} // namespace
