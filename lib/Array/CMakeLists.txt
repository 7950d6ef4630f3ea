target_sources(streamexecutor PRIVATE
  Apply.cpp
  Elementwise.cpp
  Layout.cpp
  Operators.cpp
  Promotion.cpp
)
