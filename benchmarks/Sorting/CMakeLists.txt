if(NOT SE_EXECUTOR_ONLY)
  se_add_benchmark(SortBenchmark SOURCES SortBenchmark.cpp)
endif()
