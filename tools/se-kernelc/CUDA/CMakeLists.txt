target_sources(se-kernelc PRIVATE CUDABackend.cpp NVPTX.cpp OpenCLBuiltins.cpp
  PTXBuild.cpp Show.cpp Toolkit.cpp)
