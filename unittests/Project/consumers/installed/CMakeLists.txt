cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

find_package(StreamExecutor 0.1 REQUIRED)

add_executable(consumer Consumer.cpp)
target_link_libraries(consumer PRIVATE StreamExecutor::StreamExecutor)
