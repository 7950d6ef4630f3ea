target_sources(se-kernelc PRIVATE Architecture.cpp CUDABackend.cpp NVPTX.cpp
  OpenCLBuiltins.cpp PTXBuild.cpp Show.cpp Toolkit.cpp)
