/// \file
/// Compares every device with NumPy, on the cases that cases.py lists.

#include "NumPy/Comparison.h"

namespace streamexecutor::test {

std::string getCaseFileName() { return "numpy-elementwise.bin"; }

namespace {

SE_TEST_ON_EVERY_DEVICE(NumPy);

TEST_P(NumPy, AgreesOnResultTypesAndRefusals) { runSuite("types"); }
TEST_P(NumPy, AgreesOnEveryFunction) { runSuite("functions"); }
TEST_P(NumPy, AgreesOnCastsAndMixedTypes) { runSuite("mixtures"); }
TEST_P(NumPy, AgreesOnWeakNumbers) { runSuite("numbers"); }
TEST_P(NumPy, AgreesOnViews) { runSuite("views"); }
TEST_P(NumPy, AgreesOnReductions) { runSuite("reductions"); }

TEST(NumPyCases, CoverEveryScalarOperation) {
  for (std::string Name : {
#define SE_SCALAR_OP(Id, Name, ...) #Name,
#include "Codegen/ScalarOps.def"
       })
    EXPECT_TRUE(std::ranges::any_of(getCaseFile().Cases, [&](const Case &C) {
      return C.Text.starts_with(Name + "(") && C.Result && C.Result->Count > 1;
    })) << Name;
}

} // namespace
} // namespace streamexecutor::test
