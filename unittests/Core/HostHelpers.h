/// \file
/// Shorthands for tests on the host device.

#pragma once

#include <string_view>

#include "TestSupport.h"

namespace streamexecutor::test {

inline Device host() { return getDevice("host"); }
inline Stream makeStream() { return valueOf(host().createStream()); }

template <typename KernelT = Kernel<>, typename Fn>
KernelT makeKernel(Fn Function, std::string_view Name = "function") {
  return valueOf(host().createKernel<KernelT>(
      MultiKernelLoaderSpec().addHostFunction(Name, std::move(Function))));
}

inline int read(const GlobalDeviceMemory<int> &Memory) {
  int Value = -1;
  EXPECT_OK(host().synchronousCopyD2H(Memory, &Value, 1));
  return Value;
}

inline GlobalDeviceMemory<int> makeCell(int Value) {
  auto Memory = valueOf(host().allocateDeviceMemory<int>(1));
  EXPECT_OK(host().synchronousCopyH2D(&Value, Memory, 1));
  return Memory;
}

} // namespace streamexecutor::test
