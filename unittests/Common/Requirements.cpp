#include <cctype>
#include <cstdlib>

#include "TestSupport.h"

namespace streamexecutor::test {
namespace {

/// In lower case, without spaces and between commas.
std::string toListForm(std::string_view Names) {
  std::string List = ",";
  for (unsigned char Letter : Names)
    if (std::isspace(Letter) == 0)
      List += static_cast<char>(std::tolower(Letter));
  return List + ",";
}

} // namespace

void skipUnlessRequired(std::string_view PlatformName,
                        const std::string &Reason) {
  const char *Required = std::getenv("SE_REQUIRE_PLATFORMS");
  if (Required &&
      toListForm(Required).find(toListForm(PlatformName)) != std::string::npos)
    FAIL() << "SE_REQUIRE_PLATFORMS lists " << PlatformName << ", but "
           << Reason;
  GTEST_SKIP() << Reason;
}

} // namespace streamexecutor::test
