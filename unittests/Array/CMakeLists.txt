add_library(se_array_test_support OBJECT ArrayTest.cpp Model.cpp)
target_link_libraries(se_array_test_support PRIVATE se_test_support)
target_precompile_headers(se_array_test_support REUSE_FROM se_test_headers)

se_add_test(ArrayTests GPU LIBRARIES se_array_test_support SOURCES
  ../Conformance/TestKernels.cpp
  CreationTest.cpp
  ErrorsTest.cpp
  PrintingTest.cpp
  ReductionsTest.cpp
  StreamsTest.cpp
  TrapsTest.cpp
  ViewsTest.cpp
  WritesTest.cpp)

se_add_test(ArraySweepTests GPU LIBRARIES se_array_test_support SOURCES
  RandomProgramTest.cpp
  SchedulesTest.cpp)

# These count compilations, so they start with an empty disk cache.
se_add_test(ArrayCountingTests GPU LIBRARIES se_array_test_support SOURCES
  FusionTest.cpp
  LoopsTest.cpp
  ProcessTest.cpp)

se_add_test(LargeArrayTests GPU LABELS big LIBRARIES se_array_test_support
  SOURCES LargeArrayTest.cpp)
