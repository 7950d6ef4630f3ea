# cmake -DINCLUDE=<folder> -DOUTPUT=<file.cpp> -P EmbedHeaders.cmake
#
# Writes the definition of getDeviceHeaders.

file(GLOB_RECURSE names RELATIVE ${INCLUDE} ${INCLUDE}/streamexecutor/device/*.h)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${INCLUDE}/${name} text)
  string(APPEND entries "{\"${name}\", R\"se_header(${text})se_header\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/nvrtc/NVRTCSource.h\"

namespace streamexecutor::detail {

std::span<const EmbeddedHeader> getDeviceHeaders() {
  static constexpr EmbeddedHeader Headers[] = {\n${entries}};
  return Headers;
}

} // namespace streamexecutor::detail
")
