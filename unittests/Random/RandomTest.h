/// \file
/// Where the tests of random numbers run.

#pragma once

#include "ArrayTest.h"
#include "streamexecutor/Random.h"

namespace streamexecutor::test {

/// All but OpenCL's CPU devices, which take seconds to compile each draw.
inline std::vector<DeviceSlot> getSweepSlots() {
  std::vector<DeviceSlot> Slots = getDeviceSlots();
  std::erase_if(Slots, [](const DeviceSlot &Slot) {
    return Slot.PlatformName == "OpenCL" && Slot.Index &&
           getDevice("OpenCL", *Slot.Index).getDescription().Kind !=
               DeviceKind::GPU;
  });
  return Slots;
}

} // namespace streamexecutor::test

#define SE_SWEEP_DRAWS(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite, ::testing::ValuesIn(::streamexecutor::test::getSweepSlots()),   \
      ::testing::PrintToStringParamName())
