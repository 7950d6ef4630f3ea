/// \file
/// Draws whose positions do not fit into 32 bits. These need a GPU.

#include <numbers>

#include "ArrayTest.h"
#include "Reference.h"
#include "streamexecutor/Random.h"

namespace streamexecutor::test {
namespace {

class LargeDraws : public ArrayTest {
protected:
  void SetUp() override {
    ArrayTest::SetUp();
    if (hasDevice() && device().getDescription().Kind != DeviceKind::GPU)
      GTEST_SKIP() << "needs a GPU";
  }
};
SE_TEST_ON_EVERY_DEVICE(LargeDraws);

TEST_P(LargeDraws, PiFromFourBillionPointsTakesLittleMemory) {
  Meter Work(device());
  random::Generator G(1);
  Array X = G.uniform(Two32);
  Array Y = G.uniform(Two32);
  EXPECT_NEAR(4 * numberOf(countNonzero(X * X + Y * Y < 1)) / Two32,
              std::numbers::pi, 1.2e-4);
  EXPECT_LT(Work.getPeakAddedBytes(), 16 * MiB);
}

TEST_P(LargeDraws, AStoredDrawIsRightBeyond32Bits) {
  Array Bytes = stored(random::Generator(2).bits(Two32 + 5, DType::UInt8));
  for (std::int64_t At : {Two32 / 2 - 1, Two32 / 2, Two32 - 1, Two32 + 4})
    EXPECT_EQ(numberOf(Bytes(At)), Reference{2}.word(At, 32) % 256);
}

} // namespace
} // namespace streamexecutor::test
