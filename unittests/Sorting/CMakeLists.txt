se_add_test(SortingTests GPU LIBRARIES se_array_test_support SOURCES
  QuantilesTest.cpp
  Sample.cpp
  SetsTest.cpp
  SortTest.cpp)

se_add_test(LargeSortTests GPU LABELS big LIBRARIES se_array_test_support
  SOURCES LargeSortTest.cpp)
