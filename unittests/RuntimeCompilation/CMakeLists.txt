if(SE_WITH_NVRTC)
  se_add_test(RuntimeCompilationTests
    SOURCES CUDASourceTest.cpp ProgramTest.cpp StandInGPU.cpp
    DATA ${CMAKE_CURRENT_SOURCE_DIR}/../DeviceHeaders/Kernels.cu
    GPU)
endif()
