cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

if(KERNELC)
  # The library's own copy would take minutes to build.
  add_executable(StreamExecutor::se-kernelc IMPORTED)
  set_target_properties(StreamExecutor::se-kernelc PROPERTIES
    IMPORTED_LOCATION ${KERNELC})
  add_subdirectory(streamexecutor)
else()
  find_package(StreamExecutor 0.1 REQUIRED)
endif()

add_subdirectory(library)
se_add_kernels(library NAMESPACE other SOURCES first/Store.cl
  DEFINES VALUE=2 INCLUDE_DIRECTORIES headers)

add_executable(consumer KernelConsumer.cpp)
target_link_libraries(consumer library)
se_add_kernels(consumer NAMESPACE app SOURCES first/Store.cl second/Store.cu
  DEFINES "VALUE=(1 + 3)" INCLUDE_DIRECTORIES headers
  INSTANTIATE "store<3, 2>=StoreProduct")
