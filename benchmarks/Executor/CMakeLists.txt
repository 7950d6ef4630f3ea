if(SE_WITH_CUDA AND SE_NVCC)
  include(${PROJECT_SOURCE_DIR}/cmake/EmbedCUDA.cmake)
  se_add_benchmark(ExecutorBenchmark
    SOURCES BareDriver.cpp Comparisons.cpp ExecutorBenchmark.cpp)
  target_include_directories(ExecutorBenchmark PRIVATE
    ${PROJECT_SOURCE_DIR}/platforms)
  target_include_directories(ExecutorBenchmark SYSTEM PRIVATE
    ${SE_CUDA_INCLUDE_DIR})
  se_embed_cuda(ExecutorBenchmark SaxpyFatbin Saxpy.cu ${SE_NVCC_FATBIN_OPTIONS})
endif()
