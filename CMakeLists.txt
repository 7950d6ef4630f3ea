cmake_minimum_required(VERSION 3.25)
project(StreamExecutor VERSION 0.1.0 LANGUAGES CXX)

option(SE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SE_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})

find_package(absl REQUIRED)
find_package(Threads REQUIRED)

add_library(streamexecutor SHARED)
add_library(StreamExecutor::StreamExecutor ALIAS streamexecutor)
target_compile_features(streamexecutor PUBLIC cxx_std_20)
target_compile_options(streamexecutor PRIVATE -Wall -Wextra -fno-semantic-interposition -fvisibility-inlines-hidden)
target_include_directories(streamexecutor PUBLIC include PRIVATE lib platforms)
target_link_libraries(streamexecutor PUBLIC absl::status absl::span
  PRIVATE absl::strings absl::inlined_vector absl::flat_hash_map Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(lib)
add_subdirectory(platforms)
