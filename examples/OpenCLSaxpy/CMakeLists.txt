se_add_example(OpenCLSaxpy SOURCES OpenCLSaxpy.cpp GPU)
