# Tests take far longer to compile than to run.
add_compile_options(-O0)
if(NOT SE_SANITIZE)
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-g0>)
endif()

# Builds the tests labelled `executor`.
add_custom_target(se_executor_tests)

# The one precompiled header that all tests share.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(se_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
target_link_libraries(se_test_headers PRIVATE GTest::gmock ${SE_PUBLIC_ABSEIL})
target_precompile_headers(se_test_headers PRIVATE
  ${SE_COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)

if(SE_EXECUTOR_ONLY)
  foreach(folder IN LISTS SE_EXECUTOR_TEST_FOLDERS)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
      add_subdirectory(${folder})
    endif()
  endforeach()
else()
  se_add_subdirectories()
endif()

# Every test links Common/'s library, and gets these through it.
target_precompile_headers(se_test_support REUSE_FROM se_test_headers)
target_include_directories(se_test_support PUBLIC
  . ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/platforms)
target_link_libraries(se_test_support PUBLIC
  rapidcheck ${SE_PRIVATE_ABSEIL} ${CMAKE_DL_LIBS})
