target_sources(streamexecutor PRIVATE
  Builder.cpp
  Element.cpp
  Math/Arithmetic.cpp
  Math/ComplexArithmetic.cpp
  Math/ComplexFunctions.cpp
  Reducers.cpp
  ScalarOps.cpp
)
