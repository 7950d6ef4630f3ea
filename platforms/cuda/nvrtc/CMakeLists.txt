target_sources(streamexecutor PRIVATE
  NVRTCAPI.cpp
  NVRTCCompiler.cpp
  NVRTCSource.cpp
  Reflection.cpp
)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/DeviceHeaders.cpp)
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/streamexecutor/device/*.h)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
    -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedHeaders.cmake
  DEPENDS EmbedHeaders.cmake ${device_headers}
  COMMENT "Embedding the headers for kernels"
  VERBATIM)
# The library's target is of another folder, and cannot see the command.
add_custom_target(se_embedded_headers DEPENDS ${embedded})
add_dependencies(streamexecutor se_embedded_headers)
target_sources(streamexecutor PRIVATE ${embedded})

target_include_directories(streamexecutor SYSTEM PRIVATE ${SE_NVRTC_INCLUDE_DIR})
set_property(SOURCE ../CUDADevice.cpp TARGET_DIRECTORY streamexecutor
  APPEND PROPERTY COMPILE_DEFINITIONS SE_WITH_NVRTC)
