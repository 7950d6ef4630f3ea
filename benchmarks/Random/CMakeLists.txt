if(NOT SE_EXECUTOR_ONLY)
  se_add_benchmark(RandomBenchmark SOURCES ../Arrays/ArrayBenchmark.cpp Draws.cpp)
endif()
