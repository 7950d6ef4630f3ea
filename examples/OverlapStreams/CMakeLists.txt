se_add_example(OverlapStreams SOURCES OverlapStreams.cpp GPU)
