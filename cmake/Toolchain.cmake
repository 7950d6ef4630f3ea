# Compiler and linker settings. They reach this project's folders only, so an
# enclosing project keeps its own.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_compile_options(-Wall -Wextra)
if(SE_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--as-needed)

if(SE_SANITIZE)
  # NDEBUG_SANITIZER keeps Abseil's hash tables laid out as in its own,
  # uninstrumented, libraries.
  add_compile_options(-fsanitize=${SE_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -g1 -DNDEBUG_SANITIZER)
  add_link_options(-fsanitize=${SE_SANITIZE})
endif()

# Precompiled for the library and the tests. None is this project's own, so
# that an edit never rebuilds everything.
set(SE_COMMON_HEADERS
  <algorithm> <array> <atomic> <chrono> <condition_variable> <functional>
  <map> <memory> <mutex> <optional> <span> <string> <thread> <unordered_map>
  <vector> <absl/container/inlined_vector.h> <absl/status/status.h>
  <absl/strings/str_cat.h> <absl/types/span.h>)

if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  set(SE_CCACHE ${CMAKE_CXX_COMPILER_LAUNCHER})
elseif(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(SE_CCACHE ccache DOC "ccache, or OFF to compile without it")
endif()
if(SE_CCACHE)
  # Without this sloppiness, ccache passes over precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros ${SE_CCACHE})
  add_compile_options(
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # An enclosing project, such as LLVM, may have switched these off. The library
  # catches what users' callbacks throw.
  add_compile_options(-fexceptions -frtti)
  return()
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# An edit inside the library does not link every program again.
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if(NOT CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld" AND NOT CMAKE_LINKER_TYPE)
  include(CheckLinkerFlag)
  foreach(linker mold lld)
    check_linker_flag(CXX -fuse-ld=${linker} SE_LINKS_WITH_${linker})
    if(SE_LINKS_WITH_${linker})
      add_link_options(-fuse-ld=${linker})
      break()
    endif()
  endforeach()
endif()
