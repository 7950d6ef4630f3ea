if(SE_WITH_KERNELC)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
if(SE_WITH_KERNELC AND OpenMP_CXX_FOUND)
  se_add_benchmark(HostKernelsBenchmark
    SOURCES HostKernelsBenchmark.cpp PlainLoops.cpp LIBRARIES OpenMP::OpenMP_CXX
    ENVIRONMENT OMP_WAIT_POLICY=passive)
  se_add_kernels(HostKernelsBenchmark NAMESPACE timed SOURCES Timed.cl)
  set_property(SOURCE PlainLoops.cpp PROPERTY COMPILE_OPTIONS -O3 -march=native)
endif()
