target_sources(streamexecutor PRIVATE
  CopyBox.cpp
  DiskCache.cpp
  DynamicLibrary.cpp
  Error.cpp
  Files.cpp
  Log.cpp
  Settings.cpp
  SystemMemory.cpp
  ThreadPool.cpp
)
