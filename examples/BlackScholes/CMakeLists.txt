if(NOT SE_EXECUTOR_ONLY)
  se_add_example(BlackScholes SOURCES BlackScholes.cpp GPU)
endif()
