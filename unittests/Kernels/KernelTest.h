/// \file
/// A fixture that loads generated kernels and moves their data.

#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "Common/TestSupport.h"

namespace streamexecutor::test {

/// The same numbers on every run, from `Least` to `Most`.
template <typename T>
std::vector<T> makeWholeNumbers(std::size_t Count, int Least, int Most) {
  std::mt19937 Engine(Count);
  std::vector<T> Numbers(Count);
  for (T &Number : Numbers)
    Number = static_cast<T>(std::uniform_int_distribution(Least, Most)(Engine));
  return Numbers;
}

inline int countBlocks(int Items, int Size) {
  return (Items + Size - 1) / Size;
}

class KernelTest : public DeviceTest {
protected:
  template <typename T>
  GlobalDeviceMemory<T> upload(const std::vector<T> &Values) {
    auto Memory = valueOf(device().allocateDeviceMemory<T>(Values.size()));
    endTestIfError(device().synchronousCopyH2D(Values, Memory));
    return Memory;
  }

  template <typename T> GlobalDeviceMemory<T> makeZeros(std::size_t Count) {
    return upload(std::vector<T>(Count));
  }

  template <typename T>
  std::vector<T> download(const GlobalDeviceMemory<T> &Memory) {
    std::vector<T> Values(Memory.getElementCount());
    endTestIfError(device().synchronousCopyD2H(Memory, Values));
    return Values;
  }

  /// Launches a kernel and waits for it.
  template <typename KernelType, typename... Argument>
  void run(const KernelType &Loaded, BlockDimensions Block, GridDimensions Grid,
           const Argument &...Arguments) {
    Stream Queue = valueOf(device().createStream());
    endTestIfError(Queue.thenLaunch(Block, Grid, Loaded, Arguments...)
                       .blockHostUntilDone());
  }
};

/// The devices that a .cu file reaches.
inline std::vector<DeviceSlot> getCUDASourceSlots() {
  std::vector<DeviceSlot> Slots = getDeviceSlots();
  std::erase_if(Slots, [](const DeviceSlot &Slot) {
    return Slot.PlatformName == "OpenCL" ||
           (Slot.PlatformName == "CUDA" && !SE_HAS_NVCC);
  });
  return Slots;
}

} // namespace streamexecutor::test

/// Loads the kernel that se-kernelc gave this name.
#define SE_LOAD(Name)                                                          \
  ::streamexecutor::test::valueOf(                                             \
      device().createKernel<Name##Kernel>(Name##LoaderSpec))

#define SE_TEST_WHERE_CUDA_SOURCE_RUNS(Suite)                                  \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite,                                                                 \
      ::testing::ValuesIn(::streamexecutor::test::getCUDASourceSlots()),       \
      ::testing::PrintToStringParamName())
