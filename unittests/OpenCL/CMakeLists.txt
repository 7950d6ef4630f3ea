if(NOT SE_WITH_OPENCL)
  return()
endif()

include_directories(SYSTEM ${SE_OPENCL_INCLUDE_DIR})

se_add_test(OpenCLTest GPU SOURCES
  FaultTest.cpp
  InteropTest.cpp
  KernelTest.cpp
  SignatureTest.cpp
  StreamTest.cpp)

# A process of its own, since the ICD loader looks for drivers only once.
se_add_test(OpenCLDiscoveryTest SOURCES DiscoveryTest.cpp)
