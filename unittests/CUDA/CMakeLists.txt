if(NOT SE_WITH_CUDA)
  return()
endif()
include_directories(SYSTEM ${SE_CUDA_INCLUDE_DIR})

add_library(se_cuda_own_process OBJECT OwnProcess.cpp)
target_include_directories(se_cuda_own_process PUBLIC .)
target_link_libraries(se_cuda_own_process PRIVATE se_test_support)
target_precompile_headers(se_cuda_own_process REUSE_FROM se_test_headers)

add_subdirectory(FakeDriver)
if(SE_NVCC)
  add_subdirectory(GPU)
endif()
