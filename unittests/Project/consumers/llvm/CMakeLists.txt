# Stands in for LLVM's source tree: LLVM's own modules set the flags and add
# the external projects, as they do there.
cmake_minimum_required(VERSION 3.25)
project(LLVM C CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(LLVM REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
set(LLVM_ENABLE_EH OFF)
set(LLVM_ENABLE_RTTI OFF)
include(HandleLLVMOptions)
include(AddLLVM)
string(APPEND CMAKE_CXX_FLAGS " -fno-exceptions -fno-rtti")

# Names that LLVM's tree has taken.
foreach(name benchmark check gtest gtest_main llvm_gtest llvm_gtest_main)
  add_library(${name} INTERFACE)
endforeach()

foreach(name IN LISTS LLVM_EXTERNAL_PROJECTS)
  add_llvm_external_project(${name})
endforeach()

add_executable(consumer Consumer.cpp)
llvm_update_compile_flags(consumer)
target_link_libraries(consumer PRIVATE StreamExecutor::StreamExecutor)
