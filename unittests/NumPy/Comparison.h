/// \file
/// Runs cases on a device, and compares the results with NumPy's. Each bounded
/// case's worst error is a property in `--gtest_output=json`.

#pragma once

#include "Common/TestSupport.h"
#include "NumPy/Cases.h"

namespace streamexecutor::test {

class NumPy : public DeviceTest {
protected:
  /// On several threads, since nearly all the time goes to compiling.
  void runSuite(std::string_view Suite) const;
};

} // namespace streamexecutor::test
