if(NOT SE_EXECUTOR_ONLY)
  se_add_example(MonteCarloPi SOURCES MonteCarloPi.cpp GPU)
endif()
