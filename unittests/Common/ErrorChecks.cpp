#include <algorithm>
#include <stdexcept>

#include "TestSupport.h"

namespace streamexecutor {

void PrintTo(const Error &E, std::ostream *Out) {
  if (E)
    *Out << E.getCode() << ": " << E.getMessage();
  else
    *Out << "success";
}

namespace test {

testing::AssertionResult isSuccess(const char *Expression, const Error &E) {
  if (!E)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << Expression << " is " << testing::PrintToString(E);
}

void endTestIfError(const Error &E) {
  if (E)
    throw std::runtime_error(testing::PrintToString(E));
}

bool FailureMatcher::matches(const Error &E) const {
  std::string Message = E.getMessage();
  return E && !Message.empty() && (!Code || *Code == E.getCode()) &&
         std::ranges::all_of(Fragments, [&](const std::string &Fragment) {
           return Message.find(Fragment) != std::string::npos;
         });
}

void FailureMatcher::DescribeTo(std::ostream *Out) const {
  *Out << "a failure";
  if (Code)
    *Out << " with the code " << *Code;
  for (const std::string &Fragment : Fragments)
    *Out << ", saying \"" << Fragment << '"';
}

void FailureMatcher::DescribeNegationTo(std::ostream *Out) const {
  *Out << "not ";
  DescribeTo(Out);
}

} // namespace test
} // namespace streamexecutor
