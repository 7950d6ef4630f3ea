target_sources(streamexecutor PRIVATE
  HostInterop.cpp
  HostKernel.cpp
  HostPlatform.cpp
  HostStream.cpp
)
