if(SE_WITH_NVRTC AND NOT SE_EXECUTOR_ONLY)
  se_add_test(GPUPlanTests SOURCES GPUPlanTest.cpp)
endif()
