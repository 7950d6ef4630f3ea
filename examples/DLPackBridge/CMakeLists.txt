if(SE_EXECUTOR_ONLY)
  return()
endif()

add_library(DLPackBridge MODULE Bridge.cpp)
target_link_libraries(DLPackBridge PRIVATE StreamExecutor::StreamExecutor)
if(SE_WITH_CUDA)
  target_compile_definitions(DLPackBridge PRIVATE SE_WITH_CUDA)
  target_include_directories(DLPackBridge SYSTEM PRIVATE ${SE_CUDA_INCLUDE_DIR})
endif()

# Python cannot load an instrumented library.
if(SE_BUILD_TESTS AND SE_WITH_NUMPY AND SE_WITH_LLVM AND NOT SE_SANITIZE)
  add_test(NAME DLPackBridge COMMAND ${SE_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/bridge.py $<TARGET_FILE:DLPackBridge> numpy)
  set_tests_properties(DLPackBridge PROPERTIES LABELS example TIMEOUT 900
    ENVIRONMENT SE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endif()
