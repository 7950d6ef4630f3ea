/// \file
/// The fixture of the array tests.

#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "TestSupport.h"
#include "streamexecutor/Array.h"

namespace streamexecutor {

/// So that GoogleTest does not evaluate an array to describe it.
// NOLINTBEGIN(readability-identifier-naming)
void PrintTo(const Array &A, std::ostream *Out);
inline void PrintTo(const IndexedArray &A, std::ostream *Out) {
  PrintTo(static_cast<const Array &>(A), Out);
}
// NOLINTEND(readability-identifier-naming)

namespace test {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

constexpr std::int64_t MiB = std::int64_t{1} << 20;
constexpr double NaN = std::numeric_limits<double>::quiet_NaN();
constexpr double Infinity = std::numeric_limits<double>::infinity();

// These end the test if the array has failed.
Integers integersOf(const Array &A);
Reals realsOf(const Array &A);
double numberOf(const Array &A);
/// `A`, evaluated, so that whatever uses it reads memory.
Array stored(Array A);

/// 0, 1, 2, ... in memory.
Array iota(const Shape &Extents, DType Type = DType::Int64);
/// Seeded whole numbers from -50 to 50, which floats add up exactly.
Integers makeNumbers(std::int64_t Count, unsigned Seed = 1);
Array uploadNumbers(const Shape &Extents, DType Type = DType::Float32,
                    unsigned Seed = 1);

/// Whether it has this shape and exactly these elements; NaN matches NaN.
testing::AssertionResult holds(const Array &A, const Shape &Extents,
                               const Reals &Elements);
/// Each element may be off by `Tolerance * (1 + |expected|)`.
testing::AssertionResult isNear(const Array &A, const Reals &Elements,
                                double Tolerance = 1e-5);

/// What a device has done since this object was made.
class Meter {
public:
  explicit Meter(const Device &Watched);

  std::int64_t getLaunches() const;
  std::int64_t getCompilations() const;
  std::int64_t getAddedBytes() const;
  std::int64_t getPeakAddedBytes() const;

private:
  Device Watched;
  DeviceStatistics Start;
};

class MemoryLimit {
public:
  /// Leaves room for `Spare` bytes beyond what is in use.
  MemoryLimit(const Device &Limited, std::int64_t Spare);
  MemoryLimit(const MemoryLimit &) = delete;
  MemoryLimit &operator=(const MemoryLimit &) = delete;
  ~MemoryLimit() { Limited.setMemoryLimit(Previous); }

private:
  Device Limited;
  std::size_t Previous;
};

/// Makes a new stream on the device current.
class ArrayTest : public DeviceTest {
protected:
  void SetUp() override;
  void TearDown() override;

  Stream &stream() { return Current.value(); }
  Stream makeStream() const { return valueOf(device().createStream()); }
  /// OpenCL compilers can take a second a kernel, so sweeps only sample there.
  static bool compilesSlowly() { return isOn("OpenCL"); }

private:
  std::optional<Stream> Current;
  std::optional<StreamScope> Scope;
};

constexpr std::int64_t Two32 = std::int64_t{1} << 32;

/// Skips its tests on any device but a GPU with this much memory.
template <std::size_t GiB> class LargeGPUTest : public ArrayTest {
protected:
  void SetUp() override {
    ArrayTest::SetUp();
    if (!hasDevice())
      return;
    const DeviceDescription &Facts = device().getDescription();
    if (Facts.Kind != DeviceKind::GPU || Facts.TotalMemoryBytes < GiB << 30)
      GTEST_SKIP() << "needs a GPU with " << GiB << " GiB of memory";
  }
};

std::vector<DeviceSlot> getQuickDeviceSlots();

} // namespace test
} // namespace streamexecutor

/// For checks that need many kernels and do not depend on the platform.
/// Leaves out OpenCL, unless SE_TEST_SLOW_DEVICES is set.
#define SE_TEST_ON_QUICK_DEVICES(Suite)                                        \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite,                                                                 \
      ::testing::ValuesIn(::streamexecutor::test::getQuickDeviceSlots()),      \
      ::testing::PrintToStringParamName())
