se_add_test(SortingTests GPU LIBRARIES se_array_test_support SOURCES
  QuantilesTest.cpp
  Sample.cpp
  SetsTest.cpp
  SortTest.cpp)
# Clang warns of what GCC 12's std::stable_sort calls.
set_property(SOURCE Sample.cpp PROPERTY COMPILE_OPTIONS
  -Wno-deprecated-declarations)

se_add_test(LargeSortTests GPU LABELS big LIBRARIES se_array_test_support
  SOURCES LargeSortTest.cpp)
