# se_add_kernels(<target> NAMESPACE <name> SOURCES <a.cu|b.cl>...
#                [DEFINES <NAME[=value]>...] [INCLUDE_DIRECTORIES <folder>...]
#                [INSTANTIATE <kernel<arguments>=Name>...]
#                [CUDA_ARCHITECTURES <number>...] [CUDA_OPTIONS <option>...])
#
# Compiles each source with se-kernelc and adds the results to the target, which
# can then include "a.se.h". docs/kernels.md has the details.

cmake_policy(VERSION 3.25)

# Run as a script, this file checks that some source took each instantiation.
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(header IN LISTS HEADERS)
    file(READ "${header}" text)
    string(APPEND declared "${text}")
  endforeach()
  foreach(entry IN LISTS INSTANTIATE)
    string(REGEX REPLACE ".*= *([^ ]*) *$" "\\1" name "${entry}")
    if(NOT declared MATCHES "using ${name}Kernel ")
      message(FATAL_ERROR "se_add_kernels: cannot instantiate '${entry}': "
        "no source defines a kernel of that name")
    endif()
  endforeach()
  return()
endif()

function(se_add_kernels target)
  set(lists SOURCES DEFINES INCLUDE_DIRECTORIES INSTANTIATE CUDA_ARCHITECTURES
    CUDA_OPTIONS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAMESPACE "${lists}")
  _se_check_kernel_arguments()

  set(root "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  string(REPLACE "::" "/" namespace_folder "${root}/${arg_NAMESPACE}")
  set(options "--namespace=${arg_NAMESPACE}")
  set(folders)
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    if(NOT folder MATCHES "^\\$<|>$")
      cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    endif()
    list(APPEND folders "${folder}")
  endforeach()
  _se_add_kernel_options(-D arg_DEFINES)
  _se_add_kernel_options(-I folders)
  _se_add_kernel_options(--cuda-architecture= arg_CUDA_ARCHITECTURES)
  _se_add_kernel_options(--cuda-option= arg_CUDA_OPTIONS)
  if(CUDAToolkit_ROOT)
    list(APPEND options "--cuda-path=${CUDAToolkit_ROOT}")
  endif()

  set(cuda_sources ${arg_SOURCES})
  list(FILTER cuda_sources INCLUDE REGEX "\\.[Cc][Uu]$")
  list(LENGTH cuda_sources cuda_count)
  set(instantiations ${arg_INSTANTIATE})
  if(cuda_count EQUAL 1)
    list(TRANSFORM instantiations PREPEND --instantiate=)
  else()
    list(TRANSFORM instantiations PREPEND --instantiate-if-defined=)
  endif()

  set(outputs)
  set(headers)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _se_choose_kernel_folder(folder "${source}")
    cmake_path(GET source STEM LAST_ONLY stem)
    cmake_path(GET source FILENAME name)
    set(base "${folder}/${stem}.se")
    set(own_options ${options})
    if(source MATCHES "\\.[Cc][Uu]$")
      list(APPEND own_options ${instantiations})
    endif()
    add_custom_command(OUTPUT "${base}.h" "${base}.cpp" "${base}.o"
      COMMAND StreamExecutor::se-kernelc "${own_options}" -o "${folder}"
        "--dependency-file=${base}.d" "${source}"
      DEPENDS "${source}" StreamExecutor::se-kernelc
      DEPFILE "${base}.d"
      COMMENT "Compiling the kernels of ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND outputs "${base}.h" "${base}.cpp" "${base}.o")
    list(APPEND headers "${base}.h")
  endforeach()

  if(arg_INSTANTIATE AND NOT cuda_count EQUAL 1)
    add_custom_command(OUTPUT "${base}.checked"
      COMMAND "${CMAKE_COMMAND}" "-DHEADERS=${headers}"
        "-DINSTANTIATE=${arg_INSTANTIATE}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMAND "${CMAKE_COMMAND}" -E touch "${base}.checked"
      DEPENDS ${headers}
      COMMENT "Checking the instantiations of ${arg_NAMESPACE}"
      VERBATIM)
    list(APPEND outputs "${base}.checked")
  endif()
  _se_attach_kernels()
endfunction()

# The functions below read their caller's variables.

# Appends each item of a list to the options, after the flag. A generator
# expression may give any number of items, and may hold semicolons itself.
function(_se_add_kernel_options flag list_name)
  set(item "")
  foreach(piece IN LISTS ${list_name})
    string(APPEND item "${piece}")
    string(REGEX MATCHALL "\\$<" opened "${item}")
    string(REGEX MATCHALL ">" closed "${item}")
    list(LENGTH opened opened)
    list(LENGTH closed closed)
    if(opened GREATER closed)
      string(APPEND item "$<SEMICOLON>")
      continue()
    elseif(item MATCHES "^\\$<")
      list(APPEND options
        "$<$<NOT:$<STREQUAL:${item},>>:${flag}$<JOIN:${item},$<SEMICOLON>${flag}>>")
    elseif(NOT item STREQUAL "")
      list(APPEND options "${flag}${item}")
    endif()
    set(item "")
  endforeach()
  if(NOT item STREQUAL "")
    message(FATAL_ERROR "se_add_kernels: '${item}' lacks a closing >")
  endif()
  set(options "${options}" PARENT_SCOPE)
endfunction()

function(_se_check_kernel_arguments)
  set(strays ${arg_SOURCES})
  list(FILTER strays EXCLUDE REGEX "\\.[Cc][UuLl]$")
  if(NOT TARGET StreamExecutor::se-kernelc)
    string(CONCAT problem "this StreamExecutor was built without se-kernelc; "
      "install libclang-19-dev, libclang-cpp19-dev and libclc-19, and build it "
      "again")
  elseif(NOT TARGET ${target})
    set(problem "'${target}' is not a target")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_NAMESPACE MATCHES "^[A-Za-z_][A-Za-z0-9_:]*$")
    set(problem "NAMESPACE must give a C++ namespace, such as kernels")
  elseif(NOT arg_SOURCES)
    set(problem "SOURCES must give at least one .cu or .cl file")
  elseif(NOT "${strays}" STREQUAL "")
    list(GET strays 0 stray)
    list(JOIN lists ", " keywords)
    string(CONCAT problem "'${stray}' is neither a .cu or .cl file nor a "
      "keyword (NAMESPACE, ${keywords})")
  else()
    return()
  endif()
  message(FATAL_ERROR "se_add_kernels: ${problem}")
endfunction()

# The namespace's folder or, if another source has the same stem, a folder below
# it that is named after the source's own.
function(_se_choose_kernel_folder result source)
  cmake_path(GET source STEM LAST_ONLY stem)
  cmake_path(GET source PARENT_PATH parent)
  cmake_path(GET parent FILENAME parent)
  get_property(taken TARGET ${target} PROPERTY SE_KERNEL_OUTPUTS)
  set(count 0)
  foreach(other IN LISTS arg_SOURCES)
    cmake_path(GET other STEM LAST_ONLY other)
    if(other STREQUAL stem)
      math(EXPR count "${count} + 1")
    endif()
  endforeach()

  set(folder "${namespace_folder}")
  if(count GREATER 1 OR "${folder}/${stem}" IN_LIST taken)
    string(APPEND folder "/${parent}")
  endif()
  if("${folder}/${stem}" IN_LIST taken)
    message(FATAL_ERROR "se_add_kernels: ${source} and an earlier source would "
      "both make ${parent}/${stem}.se.h; rename one, or give it another "
      "NAMESPACE")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY SE_KERNEL_OUTPUTS
    "${folder}/${stem}")
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(_se_attach_kernels)
  target_sources(${target} PRIVATE ${outputs})
  set_source_files_properties(${outputs} TARGET_DIRECTORY ${target} PROPERTIES
    GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON SKIP_LINTING ON)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${namespace_folder}>" "$<BUILD_INTERFACE:${root}>")
  # Unlike target_link_libraries, this suits either of that command's forms.
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property}
      StreamExecutor::StreamExecutor)
  endforeach()

  # An object library hands on only the objects that it compiled itself.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL OBJECT_LIBRARY)
    set(objects ${outputs})
    list(FILTER objects INCLUDE REGEX "\\.o$")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_SOURCES ${objects})
  endif()

  # A target sees only the commands of its own folder.
  get_target_property(home ${target} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    string(MD5 key "${outputs}")
    add_custom_target(${target}.kernels.${key} DEPENDS ${outputs})
    add_dependencies(${target} ${target}.kernels.${key})
  endif()
endfunction()
