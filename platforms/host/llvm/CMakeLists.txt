target_sources(streamexecutor PRIVATE
  HostProcessor.cpp
  LLVMAPI.cpp
  LLVMCompiler.cpp
  LLVMKernel.cpp
)
target_include_directories(streamexecutor SYSTEM PRIVATE ${SE_LLVM_INCLUDE_DIR})
set_property(SOURCE ../HostPlatform.cpp TARGET_DIRECTORY streamexecutor
  APPEND PROPERTY COMPILE_DEFINITIONS SE_WITH_LLVM)
