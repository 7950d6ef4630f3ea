if(NOT SE_WITH_CUDA OR NOT SE_NVCC OR NOT TARGET StreamExecutor::se-kernelc)
  return()
endif()
find_library(SE_CUDART_STATIC cudart_static
  HINTS ${SE_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
mark_as_advanced(SE_CUDART_STATIC)
if(NOT SE_CUDART_STATIC)
  return()
endif()

# The rival is built for Hopper itself; the loaders get se-kernelc's defaults.
add_custom_command(OUTPUT Workloads.o
  COMMAND ${SE_NVCC} -c -O3 -Xcompiler -fPIC -gencode arch=compute_90,code=sm_90
    -gencode arch=compute_75,code=compute_75
    -o Workloads.o ${CMAKE_CURRENT_SOURCE_DIR}/Workloads.cu
  DEPENDS Workloads.cu
  COMMENT "Compiling Workloads.cu with nvcc"
  VERBATIM)
se_add_benchmark(LoadersBenchmark
  SOURCES LoadersBenchmark.cpp ${CMAKE_CURRENT_BINARY_DIR}/Workloads.o
  LIBRARIES ${SE_CUDART_STATIC} ${CMAKE_DL_LIBS} rt)
target_include_directories(LoadersBenchmark SYSTEM PRIVATE
  ${SE_CUDA_INCLUDE_DIR})
se_add_kernels(LoadersBenchmark NAMESPACE workloads SOURCES Workloads.cu)
