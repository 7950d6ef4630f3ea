se_add_test(DataTests GPU LIBRARIES se_array_test_support
  DATA header-corpus.txt SOURCES
  BatchesTest.cpp
  DLPackTest.cpp
  FilesTest.cpp
  HeaderFuzzer.cpp
  HeaderTest.cpp)
target_include_directories(DataTests SYSTEM PRIVATE ${SE_DLPACK_INCLUDE_DIR})
if(SE_WITH_ZIP)
  target_compile_definitions(DataTests PRIVATE SE_WITH_ZIP)
endif()

if(SE_WITH_NUMPY AND SE_WITH_LLVM)
  add_executable(CopyArrays CopyArrays.cpp)
  target_link_libraries(CopyArrays PRIVATE StreamExecutor::StreamExecutor)
  set(cases test_files.Npy)
  if(SE_WITH_ZIP)
    list(APPEND cases test_files.Npz)
  endif()
  add_test(NAME NumPyFiles COMMAND ${SE_PYTHON} -B -m unittest -v ${cases}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment COPY_ARRAYS=$<TARGET_FILE:CopyArrays> SE_PLATFORM=host
    SE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
  set_tests_properties(NumPyFiles PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 900)
endif()
