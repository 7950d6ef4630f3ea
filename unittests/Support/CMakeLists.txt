# Libraries for the search to find. The last needs one that it cannot find.
add_library(se_probe MODULE Probe.cpp)
add_library(se_probe_dependency SHARED Probe.cpp)
add_library(se_dependent_probe MODULE Probe.cpp)
target_link_libraries(se_dependent_probe PRIVATE
  -Wl,--no-as-needed se_probe_dependency)
set_target_properties(se_dependent_probe PROPERTIES SKIP_BUILD_RPATH ON)

se_add_test(SupportTests
  SOURCES DiskCacheTest.cpp DynamicLibraryTest.cpp FilesTest.cpp LogTest.cpp
    SettingsTest.cpp
  DATA se_probe se_dependent_probe)
target_compile_definitions(SupportTests PRIVATE
  PROBE="$<TARGET_FILE:se_probe>"
  DEPENDENT_PROBE="$<TARGET_FILE:se_dependent_probe>")
