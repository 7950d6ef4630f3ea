/// \file
/// The inputs and expected results that generate.py wrote.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "streamexecutor/Array.h"

namespace streamexecutor::test {

struct HostArray {
  DType Type = DType::Bool;
  Shape Extents;
  std::size_t Count = 1;
  std::string Bytes;
};

struct Case {
  std::string Suite;
  std::string Batch;
  /// Whether it also runs where compiling is slow.
  bool IsSampled = false;
  std::string Text;
  double Ulps = 0;
  double Floor = 0;
  /// Absent if NumPy refuses the expression.
  std::optional<HostArray> Result;
  /// For each element: 0 to pass over it, 1 to compare, 2 with its signs.
  std::string Care;
  /// Whether NumPy refuses the elements, which only a read need find out.
  bool FailsWhenRead = false;
};

struct CaseFile {
  std::map<std::string, HostArray> Inputs;
  std::vector<Case> Cases;
};

/// Each test program defines this.
std::string getCaseFileName();
const CaseFile &getCaseFile();

std::optional<DType> findDType(std::string_view Name);

/// Builds an expression such as `sum(add(x_int8, 3), [0], KeepDims)` on the
/// current device. `Uploaded` keeps the inputs for later expressions.
Array interpret(std::string_view Text, std::map<std::string, Array> &Uploaded);

} // namespace streamexecutor::test
