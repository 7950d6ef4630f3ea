if(SE_WITH_KERNELC)
  se_add_test(HostKernelsTest SOURCES HostKernelsTest.cpp)
  se_add_kernels(HostKernelsTest NAMESPACE corners
    SOURCES Corners.cu WorkGroups.cl)
endif()
