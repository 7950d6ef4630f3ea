/// \file
/// A fixture that makes each device the current one in turn.

#pragma once

#include "Common/TestSupport.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::test {

class OnDevice : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (hasDevice())
      Scope.emplace(Own.emplace(valueOf(device().createStream())));
  }

private:
  std::optional<Stream> Own;
  std::optional<StreamScope> Scope;
};

} // namespace streamexecutor::test
