if(NOT SE_EXECUTOR_ONLY)
  se_add_benchmark(DataBenchmark SOURCES DataBenchmark.cpp)
endif()
