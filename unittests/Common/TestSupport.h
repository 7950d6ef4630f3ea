/// \file
/// What all tests share: checks on errors, and ways to reach devices.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "streamexecutor/StreamExecutor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace streamexecutor {

// GoogleTest finds these by name.
// NOLINTBEGIN(readability-identifier-naming)
void PrintTo(const Error &E, std::ostream *Out);
inline void PrintTo(const Stream &S, std::ostream *Out) {
  PrintTo(S.getStatus(), Out);
}
template <typename T> void PrintTo(const Expected<T> &E, std::ostream *Out) {
  PrintTo(E.takeError(), Out);
}
// NOLINTEND(readability-identifier-naming)

namespace test {

/// The macros and matchers below take whatever these take.
inline Error errorOf(const Error &E) { return E; }
template <typename T> Error errorOf(const Expected<T> &Result) {
  return Result.takeError();
}
template <typename T>
auto errorOf(const T &Object) -> decltype(Error(Object.getStatus())) {
  return Object.getStatus();
}

testing::AssertionResult isSuccess(const char *Expression, const Error &E);

/// Fails and ends the current test, by an exception, if `E` is a failure.
void endTestIfError(const Error &E);

/// The value; on failure, fails and ends the current test.
template <typename T> T valueOf(Expected<T> Result) {
  endTestIfError(Result.takeError());
  return std::move(Result).get();
}

class FailureMatcher {
public:
  using is_gtest_matcher = void; // NOLINT(readability-identifier-naming)

  FailureMatcher(std::optional<absl::StatusCode> Code,
                 std::vector<std::string> Fragments)
      : Code(Code), Fragments(std::move(Fragments)) {}

  // NOLINTBEGIN(readability-identifier-naming)
  template <typename T>
  bool MatchAndExplain(const T &Value, std::ostream * /*Out*/) const {
    return matches(errorOf(Value));
  }
  void DescribeTo(std::ostream *Out) const;
  void DescribeNegationTo(std::ostream *Out) const;
  // NOLINTEND(readability-identifier-naming)

private:
  bool matches(const Error &E) const;

  std::optional<absl::StatusCode> Code;
  std::vector<std::string> Fragments;
};

/// Matches a failure whose message holds every fragment:
/// `EXPECT_THAT(Result, failsWith("out of range", "17"))`.
template <typename... Text> FailureMatcher failsWith(const Text &...Fragments) {
  return {std::nullopt, {std::string(Fragments)...}};
}
/// The same, and with this code.
template <typename... Text>
FailureMatcher failsWith(absl::StatusCode Code, const Text &...Fragments) {
  return {Code, {std::string(Fragments)...}};
}

/// Marks the current test as skipped because of `Reason`, or as failed if
/// `SE_REQUIRE_PLATFORMS`, a list separated by commas, names the platform.
void skipUnlessRequired(std::string_view PlatformName,
                        const std::string &Reason);

/// Whether the platform has a device; if not, calls skipUnlessRequired.
bool requirePlatform(std::string_view PlatformName);

/// On failure, fails and ends the current test.
Device getDevice(std::string_view PlatformName, std::size_t Index = 0);

/// Every device of every platform.
std::vector<Device> getAllDevices();

struct DeviceSlot {
  std::string PlatformName;
  /// Absent for a platform without devices.
  std::optional<std::size_t> Index;
};

/// Such as "CUDA_0", or "CUDA_none".
std::ostream &operator<<(std::ostream &Out, const DeviceSlot &Slot);
std::vector<DeviceSlot> getDeviceSlots();

/// Runs each TEST_P once on every device:
///
///     using Copy = test::DeviceTest;
///     SE_TEST_ON_EVERY_DEVICE(Copy);
///     TEST_P(Copy, KeepsItsSource) { ... device() ... }
///
/// A fixture that overrides SetUp calls this one, then checks hasDevice().
class DeviceTest : public testing::TestWithParam<DeviceSlot> {
protected:
  void SetUp() override;

  bool hasDevice() const { return !Found.empty(); }
  const Device &device() const { return Found.at(0); }
  /// "CUDA", "OpenCL" or "host", spelled so.
  static bool isOn(std::string_view PlatformName) {
    return GetParam().PlatformName == PlatformName;
  }

private:
  std::vector<Device> Found;
};

/// Holds a stream in a callback until it is opened or destroyed. Declare it
/// after the stream and after whatever waits for the stream when destroyed.
/// CUDA runs all callbacks on one thread, so hold one gate at a time there.
/// A gate that is left shut for 20 seconds fails the test and opens.
class Gate {
public:
  explicit Gate(Stream &Held);
  Gate(const Gate &) = delete;
  Gate &operator=(const Gate &) = delete;
  ~Gate() { open(); }

  /// Waits until the stream has done all the work before the gate.
  void waitUntilReached() const;
  /// Any thread may call it, any number of times.
  void open();
  bool isOpen() const;

private:
  struct SharedState;
  std::shared_ptr<SharedState> State;
};

} // namespace test
} // namespace streamexecutor

/// Checks an Error, an Expected, or anything with getStatus(). For a Stream it
/// does not wait.
#define EXPECT_OK(...)                                                         \
  EXPECT_PRED_FORMAT1(::streamexecutor::test::isSuccess,                       \
                      ::streamexecutor::test::errorOf(__VA_ARGS__))
#define ASSERT_OK(...)                                                         \
  ASSERT_PRED_FORMAT1(::streamexecutor::test::isSuccess,                       \
                      ::streamexecutor::test::errorOf(__VA_ARGS__))

/// Leaves the test, or its SetUp, unless the platform has a device.
#define SE_REQUIRE_PLATFORM(Name)                                              \
  if (!::streamexecutor::test::requirePlatform(Name))                          \
  return

#define SE_TEST_ON_EVERY_DEVICE(Suite)                                         \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite, ::testing::ValuesIn(::streamexecutor::test::getDeviceSlots()),  \
      ::testing::PrintToStringParamName())
