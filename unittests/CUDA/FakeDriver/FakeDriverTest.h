/// \file
/// A fixture that runs the CUDA platform on the fake driver.

#pragma once

#include <functional>

#include "FakeDriver.h"
#include "OwnProcess.h"
#include "TestSupport.h"

namespace streamexecutor::test {

using Ints = GlobalDeviceMemory<int>;
using Scale = Kernel<Ints, float>;

inline constexpr const char *FakePTX = ".version 7.0 "
                                       ".entry scale .param .u64 .param .f32 "
                                       ".entry fault";

/// Puts the fake on `SE_LIBRARY_PATH`, and gives its controls.
FakeDriver &fake();

/// After each test, checks that no rule was broken and no handle leaked. A
/// synchronous copy would count as a leak: the device keeps its stream.
class FakeDriverTest : public testing::Test {
protected:
  void SetUp() override { fake().Calls.clear(); }
  void TearDown() override;

  /// For a test that changes what the library learns only once.
  static void runAlone(const std::function<void()> &Body);

  static Device gpu(std::size_t Index = 0) { return getDevice("cuda", Index); }
  static MultiKernelLoaderSpec makeSpec(const char *Name,
                                        const char *Text = FakePTX);
  template <typename KernelT>
  static Expected<KernelT> load(const char *Name, std::size_t Index = 0) {
    return gpu(Index).createKernel<KernelT>(makeSpec(Name));
  }
};

} // namespace streamexecutor::test
