se_add_test(DeviceHeaderTests
  SOURCES ChecksTest.cpp DeviceHeaderTest.cpp NumbersTest.cpp ThreadsTest.cpp
    ViewTest.cpp
  DATA Kernels.cu
  GPU)

if(SE_WITH_CUDA)
  target_sources(DeviceHeaderTests PRIVATE CheckSlotsTest.cpp)
  target_include_directories(DeviceHeaderTests SYSTEM PRIVATE
    ${SE_CUDA_INCLUDE_DIR})
endif()

if(SE_NVCC)
  include(${PROJECT_SOURCE_DIR}/cmake/EmbedCUDA.cmake)
  se_embed_cuda(DeviceHeaderTests NVCCKernels Kernels.cu -ptx -arch=compute_75
    -std=c++17 -Werror=all-warnings -I${PROJECT_SOURCE_DIR}/include)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/include/streamexecutor/device/*.h)
  add_custom_command(OUTPUT DeviceHeaderTests.NVCCKernels.bin APPEND
    DEPENDS ${headers})
  set_property(SOURCE DeviceHeaderTest.cpp APPEND
    PROPERTY COMPILE_DEFINITIONS SE_WITH_NVCC)
endif()

if(TARGET se-kernelc)
  se_add_kernels(DeviceHeaderTests NAMESPACE generated SOURCES Kernels.cu)
  set_property(SOURCE DeviceHeaderTest.cpp APPEND
    PROPERTY COMPILE_DEFINITIONS SE_WITH_KERNELC)
endif()
