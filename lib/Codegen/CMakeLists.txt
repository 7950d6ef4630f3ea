target_sources(streamexecutor PRIVATE
  Builder.cpp
  Compilation.cpp
  Dump.cpp
  Element.cpp
  Math/Arithmetic.cpp
  Math/ComplexArithmetic.cpp
  Math/ComplexFunctions.cpp
  Primitives.cpp
  Printers/CDialects.cpp
  Printers/CPrinter.cpp
  Printers/LLVMArithmetic.cpp
  Printers/LLVMPrinter.cpp
  Printers/LLVMWriter.cpp
  Reducers.cpp
  ScalarOps.cpp
  Verifier.cpp
)
