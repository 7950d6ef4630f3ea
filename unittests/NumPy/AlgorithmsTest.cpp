/// \file
/// Compares every device with NumPy, on the cases that `*_cases.py` list.

#include "NumPy/Comparison.h"

namespace streamexecutor::test {

std::string getCaseFileName() { return "numpy-algorithms.bin"; }

namespace {

SE_TEST_ON_EVERY_DEVICE(NumPy);

TEST_P(NumPy, AgreesOnReadsThroughArrays) { runSuite("reads"); }
TEST_P(NumPy, AgreesOnWritesThroughArrays) { runSuite("writes"); }
TEST_P(NumPy, AgreesOnIndexingFunctions) { runSuite("indexing"); }
TEST_P(NumPy, AgreesOnScans) { runSuite("scans"); }
TEST_P(NumPy, AgreesOnJoinsAndSplits) { runSuite("joins"); }
TEST_P(NumPy, AgreesOnShiftsRepeatsAndPads) { runSuite("shifts"); }
TEST_P(NumPy, AgreesOnGridsAndDifferences) { runSuite("grids"); }
TEST_P(NumPy, AgreesOnAveragesAndBins) { runSuite("statistics"); }
TEST_P(NumPy, AgreesOnSorts) { runSuite("sorts"); }
TEST_P(NumPy, AgreesOnSets) { runSuite("sets"); }
TEST_P(NumPy, AgreesOnQuantiles) { runSuite("quantiles"); }

} // namespace
} // namespace streamexecutor::test
