if(NOT SE_WITH_KERNELC)
  return()
endif()

se_add_test(KernelCompilerTests SOURCES LoaderTest.cpp GPU)
se_add_kernels(KernelCompilerTests NAMESPACE app::kernels
  SOURCES CUDATypes.cu ToolkitUser.cu OpenCLTypes.cl
  DEFINES "OFFSET=(40 + 2)"
  INSTANTIATE "outer::fill<short, 3>=FillShorts" "sum_block<64>=SumBlock"
    "outer::same=OuterSame")

if(SE_PYTHON AND NOT SE_SANITIZE)
  add_test(NAME KernelCompilerCommand
    COMMAND ${SE_PYTHON} -B -m unittest -v test_command
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST KernelCompilerCommand PROPERTY ENVIRONMENT
    KERNELC=$<TARGET_FILE:se-kernelc> PYTHONPATH=../Project
    CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER} HAS_NVCC=${SE_WITH_NVCC})
endif()
