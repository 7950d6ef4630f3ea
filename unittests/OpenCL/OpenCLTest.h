/// \file
/// What the tests of the OpenCL platform share.

#pragma once

#include <utility>

#include "TestSupport.h"
#include "opencl/OpenCLAPI.h"

namespace streamexecutor::test {

using detail::cl;
using Ints = GlobalDeviceMemory<int>;

/// Runs each TEST_P on every OpenCL device.
class OpenCLTest : public DeviceTest {
protected:
  template <typename... Params>
  Expected<Kernel<Params...>> compile(const std::string &Text,
                                      std::string_view Name = "k") const {
    MultiKernelLoaderSpec Spec;
    Spec.addOpenCLTextInMemory(Name, Text.c_str());
    return device().template createKernel<Kernel<Params...>>(Spec);
  }

  Stream makeStream() const { return valueOf(device().createStream()); }

  Ints upload(const std::vector<int> &Values) const {
    Ints Memory = valueOf(device().allocateDeviceMemory<int>(Values.size()));
    endTestIfError(device().synchronousCopyH2D(Values, Memory));
    return Memory;
  }

  std::vector<int> download(const Ints &Memory) const {
    std::vector<int> Values(Memory.getElementCount());
    endTestIfError(device().synchronousCopyD2H(Memory, Values));
    return Values;
  }
};

inline std::vector<DeviceSlot> getOpenCLSlots() {
  Platform *OpenCL = valueOf(PlatformManager::getPlatformByName("OpenCL"));
  if (OpenCL->getDeviceCount() == 0)
    return {{"OpenCL", std::nullopt}};
  std::vector<DeviceSlot> Slots;
  Slots.reserve(OpenCL->getDeviceCount());
  for (std::size_t Index = 0; Index < OpenCL->getDeviceCount(); ++Index)
    Slots.push_back({"OpenCL", Index});
  return Slots;
}

/// Stands in for one function of the driver while it lives. Make it and drop
/// it while no stream is at work.
template <auto Member> class DriverOverride {
  using Function = std::remove_cvref_t<decltype(cl().*Member)>;

public:
  explicit DriverOverride(Function Replacement) {
    Original = std::exchange(getSlot(), Replacement);
  }
  DriverOverride(const DriverOverride &) = delete;
  DriverOverride &operator=(const DriverOverride &) = delete;
  ~DriverOverride() { getSlot() = Original; }

  static inline Function Original = nullptr;

private:
  static Function &getSlot() {
    return const_cast<detail::OpenCLAPI &>(cl()).*Member;
  }
};

} // namespace streamexecutor::test

#define SE_TEST_ON_EVERY_OPENCL_DEVICE(Suite)                                  \
  using Suite = ::streamexecutor::test::OpenCLTest;                            \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite, ::testing::ValuesIn(::streamexecutor::test::getOpenCLSlots()),  \
      ::testing::PrintToStringParamName())
