target_sources(streamexecutor PRIVATE
  Builder.cpp
)
