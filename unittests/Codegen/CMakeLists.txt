if(SE_EXECUTOR_ONLY)
  return()
endif()

se_add_test(CodegenTests GPU SOURCES
  ArithmeticCases.cpp
  BuilderTest.cpp
  CacheTest.cpp
  KernelTest.cpp
  Probe.cpp
  Reference.cpp
  StructureCases.cpp
  VerifierTest.cpp)
target_compile_definitions(CodegenTests PRIVATE
  $<$<BOOL:${SE_WITH_LLVM}>:SE_WITH_LLVM>
  $<$<BOOL:${SE_WITH_NVRTC}>:SE_WITH_NVRTC>)
