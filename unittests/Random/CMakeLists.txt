include_directories(../Array)

se_add_test(RandomTests GPU LIBRARIES se_array_test_support SOURCES
  GeneratorTest.cpp
  Reference.cpp
  StatisticsTest.cpp
  ValuesTest.cpp)

se_add_test(LargeRandomTests GPU LABELS big LIBRARIES se_array_test_support
  SOURCES LargeRandomTest.cpp Reference.cpp)
