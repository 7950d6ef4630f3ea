target_sources(streamexecutor PRIVATE
  AtomicFile.cpp
  Batches.cpp
  Deleters.cpp
  DLPack.cpp
  InputFile.cpp
  NpyHeader.cpp
  NpyReader.cpp
  NpyWriter.cpp
  Npz.cpp
  TensorLayout.cpp
  Upload.cpp
)
se_use_dlpack(DLPack.cpp TensorLayout.cpp)
if(SE_WITH_ZIP)
  target_sources(streamexecutor PRIVATE ZipAPI.cpp ZipReader.cpp ZipWriter.cpp)
  target_include_directories(streamexecutor SYSTEM PRIVATE ${SE_ZIP_INCLUDE_DIR})
else()
  target_sources(streamexecutor PRIVATE WithoutZip.cpp)
endif()
