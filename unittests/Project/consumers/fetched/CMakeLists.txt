cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

include(FetchContent)
FetchContent_Declare(StreamExecutor GIT_REPOSITORY ${URL} GIT_TAG main
  SOURCE_DIR ${PROJECT_SOURCE_DIR}/streamexecutor
  BINARY_DIR ${PROJECT_BINARY_DIR}/streamexecutor)
FetchContent_MakeAvailable(StreamExecutor)

add_executable(consumer Consumer.cpp)
target_link_libraries(consumer PRIVATE StreamExecutor::StreamExecutor)
