add_library(se_test_support STATIC
  Devices.cpp
  ErrorChecks.cpp
  Gate.cpp
  Requirements.cpp
  TestMain.cpp)
target_include_directories(se_test_support PUBLIC .)
target_link_libraries(se_test_support PUBLIC streamexecutor GTest::gmock GTest::gtest)
