target_sources(streamexecutor PRIVATE
  Apply.cpp
  Checks.cpp
  Creation.cpp
  Decimal.cpp
  Elementwise.cpp
  Indexing.cpp
  Layout.cpp
  Operators.cpp
  Printing.cpp
  Promotion.cpp
  Reductions.cpp
  Sequences.cpp
  Views.cpp
)
