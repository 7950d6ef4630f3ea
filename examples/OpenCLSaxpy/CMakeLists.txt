if(SE_WITH_KERNELC)
  se_add_example(OpenCLSaxpy SOURCES OpenCLSaxpy.cpp GPU)
  se_add_kernels(OpenCLSaxpy NAMESPACE kernels SOURCES Saxpy.cl)
endif()
