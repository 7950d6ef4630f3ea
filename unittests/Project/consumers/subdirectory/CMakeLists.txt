cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

add_subdirectory(streamexecutor)

add_executable(consumer Consumer.cpp)
target_link_libraries(consumer PRIVATE StreamExecutor::StreamExecutor)
