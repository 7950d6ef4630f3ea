target_sources(streamexecutor PRIVATE
  DynamicLibrary.cpp
  Error.cpp
  Files.cpp
  Log.cpp
  Settings.cpp
)
