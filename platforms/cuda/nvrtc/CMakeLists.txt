target_sources(streamexecutor PRIVATE
  NVRTCAPI.cpp
  NVRTCCompiler.cpp
)
target_include_directories(streamexecutor SYSTEM PRIVATE ${SE_NVRTC_INCLUDE_DIR})
set_property(SOURCE ../CUDADevice.cpp TARGET_DIRECTORY streamexecutor
  APPEND PROPERTY COMPILE_DEFINITIONS SE_WITH_NVRTC)
