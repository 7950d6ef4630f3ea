if(NOT SE_EXECUTOR_ONLY)
  se_add_benchmark(SortBenchmark SOURCES SortBenchmark.cpp)
  # Clang warns of what GCC 12's std::stable_sort calls.
  target_compile_options(SortBenchmark PRIVATE -Wno-deprecated-declarations)
endif()
