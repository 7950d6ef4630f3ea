if(SE_WITH_KERNELC AND SE_WITH_CUDA AND SE_NVCC)
  se_add_example(CUDASaxpy SOURCES CUDASaxpy.cpp GPU)
  se_add_kernels(CUDASaxpy NAMESPACE kernels SOURCES Saxpy.cu)
endif()
