if(SE_WITH_KERNELC)
  se_add_example(HostSaxpy SOURCES HostSaxpy.cpp)
  se_add_kernels(HostSaxpy NAMESPACE kernels SOURCES ../CUDASaxpy/Saxpy.cu)
endif()
