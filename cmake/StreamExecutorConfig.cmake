include(CMakeFindDependencyMacro)
if(NOT TARGET absl::status)
  find_dependency(absl)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/StreamExecutorTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/StreamExecutorKernels.cmake")
