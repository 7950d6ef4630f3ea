se_add_test(NumericsTest GPU
  SOURCES CornerTest.cpp ElementTypeTest.cpp FusionTest.cpp)
if(SE_WITH_CUDA)
  target_sources(NumericsTest PRIVATE CUDADataTypeTest.cpp)
  target_include_directories(NumericsTest SYSTEM PRIVATE ${SE_CUDA_INCLUDE_DIR})
endif()

if(NOT SE_WITH_NUMPY)
  return()
endif()
set(cases ${CMAKE_CURRENT_BINARY_DIR}/numpy-cases.bin)
add_custom_command(OUTPUT ${cases}
  COMMAND ${SE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${cases}
  DEPENDS cases.py formats.py generate.py inputs.py oracle.py
  COMMENT "Asking NumPy for expected values" VERBATIM)
se_add_test(NumPyTest GPU DATA ${cases}
  SOURCES Cases.cpp DifferentialTest.cpp Interpreter.cpp)
