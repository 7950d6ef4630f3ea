if(NOT SE_EXECUTOR_ONLY)
  se_add_test(IndexingTests GPU LIBRARIES se_array_test_support SOURCES
    FaultsTest.cpp
    GatherTest.cpp
    ScanTest.cpp
    ScatterTest.cpp)
endif()
