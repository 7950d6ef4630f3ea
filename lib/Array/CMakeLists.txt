target_sources(streamexecutor PRIVATE
  Layout.cpp
)
