set(module_name libstreamexecutor-cub-${PROJECT_VERSION}.so)
target_sources(streamexecutor PRIVATE CUBSortLibrary.cpp)
set_property(SOURCE CUBSortLibrary.cpp TARGET_DIRECTORY streamexecutor
  APPEND PROPERTY COMPILE_DEFINITIONS SE_CUB_MODULE_NAME="${module_name}"
  SE_BUILDS_CUB_MODULE=$<BOOL:${SE_WITH_CUB}>)
if(NOT SE_WITH_CUB)
  return()
endif()

set(SE_CUB_ARCHITECTURES "75-virtual;90" CACHE STRING
  "GPUs to compile CUB for, spelled as in CMAKE_CUDA_ARCHITECTURES")
set(codes)
foreach(item IN LISTS SE_CUB_ARCHITECTURES)
  if(NOT item MATCHES "^([0-9]+)(-real|-virtual)?$")
    message(FATAL_ERROR "SE_CUB_ARCHITECTURES holds \"${item}\"; "
      "give a list such as 75-virtual;80-real;90")
  endif()
  set(number ${CMAKE_MATCH_1})
  if(NOT item MATCHES virtual)
    list(APPEND codes -gencode arch=compute_${number},code=sm_${number})
  endif()
  if(NOT item MATCHES real)
    list(APPEND codes -gencode arch=compute_${number},code=compute_${number})
  endif()
endforeach()

# It holds a private copy of the CUDA runtime, and exports one function.
set(module ${CMAKE_CURRENT_BINARY_DIR}/${module_name})
add_custom_command(OUTPUT ${module} BYPRODUCTS Module.o
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${SE_CUB} -std=c++17 -O2 ${codes}
    -Xcompiler -fPIC,-fvisibility=hidden -Xfatbin -compress-all
    -c ${CMAKE_CURRENT_SOURCE_DIR}/Module.cu -o Module.o
  COMMAND ${SE_CUB} -shared -Xlinker -s,--exclude-libs,ALL -o ${module} Module.o
  DEPENDS Module.cu Module.h
  COMMENT "Compiling CUB's sort with nvcc"
  VERBATIM)
add_custom_target(streamexecutor_cub ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${module}
    $<TARGET_FILE_DIR:streamexecutor>/${module_name}
  DEPENDS ${module}
  VERBATIM)
set_property(GLOBAL APPEND_STRING PROPERTY SE_BUNDLE_MANIFEST
  "module\tstreamexecutor_cub\t${module}\n")
if(SE_INSTALL)
  install(FILES ${module} TYPE LIB)
endif()
