target_sources(streamexecutor PRIVATE Error.cpp)
