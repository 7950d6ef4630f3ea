/// \file
/// What differs between CUDA C++ and OpenCL C.

#pragma once

#include <string_view>

#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail::ir {

struct CDialect {
  std::string_view Preamble;
  /// What a kernel that uses f64 needs besides.
  std::string_view Float64Preamble;
  /// C's name for a 64-bit integer, and the stem of its vectors' names.
  std::string_view Int64;
  std::string_view Int64Vector;

  /// The kernel's declaration up to its name; $0 is the group size, and $1
  /// is Function::FewestResidentGroups.
  std::string_view KernelPrefix;
  std::string_view Global;
  std::string_view Shared;
  std::string_view Restrict;
  /// Whether the compiler assumes that elements of different types never
  /// overlap.
  bool HasStrictAliasing;

  std::string_view GroupId;
  std::string_view LocalId;
  std::string_view Barrier;
  std::string_view AtomicAdd;
  /// The upper half of the product of two u32.
  std::string_view MultiplyHigh;

  /// What a maths function's name ends with for f32.
  std::string_view Float32Suffix;
  /// Functions that reinterpret bits.
  std::string_view Float32ToBits;
  std::string_view Float32FromBits;
  std::string_view Float64ToBits;
  std::string_view Float64FromBits;

  // Definitions of the functions named se_half_to_float and so on. Each is
  // printed only if it is called.
  std::string_view HalfToFloat;
  std::string_view FloatToHalf;
  std::string_view RoundToBFloat;
  std::string_view Shuffle;
};

const CDialect &getCDialect(Dialect Language);

} // namespace streamexecutor::detail::ir
