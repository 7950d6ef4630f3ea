#include "gmock/gmock.h"
#include "gtest/gtest.h"

int main(int Count, char **Arguments) {
  // A forked child has none of the library's threads, and no usable driver.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleMock(&Count, Arguments);
  return RUN_ALL_TESTS();
}
