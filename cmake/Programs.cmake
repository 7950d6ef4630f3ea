# Functions that add tests, examples and benchmarks. All three take:
#
#   SOURCES      the program's source files
#   LIBRARIES    what it links beyond StreamExecutor
#   DATA         files or library targets that it opens at run time; files are
#                placed in its build folder, where it runs
#   ENVIRONMENT  NAME=value pairs to run it with
#   LABELS       CTest labels
#   GPU          tools/gpu-bundle packs it, as it does every benchmark

# Folders of unittests/ that need no layer above the executor.
set(SE_EXECUTOR_TEST_FOLDERS Common Conformance Core CUDA OpenCL Support)

# Adds each folder below the current one that has a CMakeLists.txt.
function(se_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# One CTest entry for a GoogleTest program. It may include the library's
# private headers and those of unittests/Common.
function(se_add_test name)
  _se_add_program(test ${name} ${ARGN})
  target_link_libraries(${name} PRIVATE se_test_support)
  target_precompile_headers(${name} REUSE_FROM se_test_headers)
  _se_register_test(${name})

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/unittests
    ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "/.*" "" folder "${folder}")
  if(folder IN_LIST SE_EXECUTOR_TEST_FOLDERS)
    set_property(TEST ${name} APPEND PROPERTY LABELS executor)
    add_dependencies(se_executor_tests ${name})
  endif()
endfunction()

# An example is also a test. It exits with 77 if it finds no device to run on.
function(se_add_example name)
  _se_add_program(example ${name} ${ARGN})
  if(SE_BUILD_TESTS)
    _se_register_test(${name})
    set_property(TEST ${name} APPEND PROPERTY LABELS example)
  endif()
endfunction()

# A Google Benchmark program; it gets a main function if it defines none.
function(se_add_benchmark name)
  _se_add_program(benchmark ${name} ${ARGN} GPU)
  target_link_libraries(${name} PRIVATE
    benchmark::benchmark benchmark::benchmark_main)
endfunction()

# Writes the list that tools/gpu-bundle reads: one tab-separated line of kind,
# target and value for each program, data file and environment variable.
function(se_write_bundle_manifest)
  if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CONFIGURATION_TYPES)
    get_property(manifest GLOBAL PROPERTY SE_BUNDLE_MANIFEST)
    file(GENERATE OUTPUT bundle-manifest.tsv CONTENT "${manifest}")
  endif()
endfunction()

# A macro, so that its caller sees the parsed arg_* variables.
macro(_se_add_program kind name)
  cmake_parse_arguments(arg GPU ""
    "SOURCES;LIBRARIES;DATA;ENVIRONMENT;LABELS" ${ARGN})
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${name}: unknown arguments ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # Compiled kernels stay out of the user's own caches.
  list(PREPEND arg_ENVIRONMENT SE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl)
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE
    StreamExecutor::StreamExecutor Threads::Threads ${arg_LIBRARIES})

  _se_bundle(${kind} ${name} $<TARGET_FILE:${name}>)
  foreach(variable IN LISTS arg_ENVIRONMENT)
    _se_bundle(environment ${name} "${variable}")
  endforeach()
  foreach(item IN LISTS arg_DATA)
    _se_add_data(${name} "${item}")
  endforeach()
endmacro()

function(_se_add_data name item)
  if(TARGET ${item})
    add_dependencies(${name} ${item})
    _se_bundle(data ${name} $<TARGET_FILE:${item}>)
    return()
  endif()
  # An absolute path in the build tree is a generated file, already in place.
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${item}" generated)
  if(generated)
    target_sources(${name} PRIVATE "${item}")
  else()
    configure_file("${item}" ${CMAKE_CURRENT_BINARY_DIR} COPYONLY)
    cmake_path(GET item FILENAME item)
    set(item "${CMAKE_CURRENT_BINARY_DIR}/${item}")
  endif()
  _se_bundle(data ${name} "${item}")
endfunction()

function(_se_bundle kind name value)
  if(arg_GPU)
    set_property(GLOBAL APPEND_STRING PROPERTY SE_BUNDLE_MANIFEST
      "${kind}\t${name}\t${value}\n")
  endif()
endfunction()

function(_se_register_test name)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
    LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()
