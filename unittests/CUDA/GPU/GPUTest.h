/// \file
/// The code of Kernels.cu in each format, and a fixture with a real GPU.

#pragma once

#include <cstddef>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "TestSupport.h"

extern "C" const char TestFatbin[], TestPTX[], HopperCubin[], TuringCubin[];
extern "C" const std::size_t TestFatbinSize, TestPTXSize, HopperCubinSize,
    TuringCubinSize;

namespace streamexecutor::test {

using Ints = GlobalDeviceMemory<int>;
using AddTo = Kernel<Ints, int, int>;

inline std::vector<int> countFrom(int First, std::size_t Count) {
  std::vector<int> Values(Count);
  std::iota(Values.begin(), Values.end(), First);
  return Values;
}

class GPUTest : public testing::Test {
protected:
  void SetUp() override { SE_REQUIRE_PLATFORM("cuda"); }

  static Device gpu() { return getDevice("cuda"); }

  template <typename KernelT> static Expected<KernelT> load(const char *Name) {
    return gpu().createKernel<KernelT>(
        MultiKernelLoaderSpec().addCUDAFatbinInMemory(Name, TestFatbin));
  }

  static Ints upload(const std::vector<int> &Values) {
    Ints Memory = valueOf(gpu().allocateDeviceMemory<int>(Values.size()));
    endTestIfError(gpu().synchronousCopyH2D(Values, Memory));
    return Memory;
  }

  template <typename Memory>
  static std::vector<int> download(const Memory &Source) {
    std::vector<int> Values(Source.getElementCount());
    endTestIfError(gpu().synchronousCopyD2H(Source, Values));
    return Values;
  }
};

} // namespace streamexecutor::test
