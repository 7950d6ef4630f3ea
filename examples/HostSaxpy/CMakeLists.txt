se_add_example(HostSaxpy SOURCES HostSaxpy.cpp)
