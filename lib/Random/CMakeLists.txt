target_sources(streamexecutor PRIVATE
  Choice.cpp
  Continuous.cpp
  Discrete.cpp
  Sampler.cpp
)
