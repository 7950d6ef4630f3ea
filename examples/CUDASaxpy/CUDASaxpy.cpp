/// \file
/// Runs a CUDA kernel from a program that a plain C++ compiler built.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "Saxpy.se.h"
#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

int main() {
  se::Platform *CUDA = getOrDie(se::PlatformManager::getPlatformByName("CUDA"));
  if (CUDA->getDeviceCount() == 0) {
    constexpr int Skipped = 77;
    std::printf("No CUDA device: %s\n", CUDA->getUnavailableReason().c_str());
    return Skipped;
  }
  se::Device GPU = getOrDie(CUDA->getDevice(0));

  // se-kernelc wrote this type and this spec from Saxpy.cu.
  auto Saxpy = getOrDie(
      GPU.createKernel<kernels::SaxpyKernel>(kernels::SaxpyLoaderSpec));
  se::LaunchSize Size = getOrDie(Saxpy.suggestLaunchSize());

  constexpr int Count = 1'000'000;
  std::vector<float> X(Count);
  std::vector<float> Y(Count, 7);
  for (int I = 0; I < Count; ++I)
    X[I] = static_cast<float>(I);

  auto DeviceX = getOrDie(GPU.allocateDeviceMemory<float>(Count));
  auto DeviceY = getOrDie(GPU.allocateDeviceMemory<float>(Count));
  se::Stream Stream = getOrDie(GPU.createStream());
  Stream.thenCopyH2D(X, DeviceX)
      .thenCopyH2D(Y, DeviceY)
      .thenLaunch(Size.ThreadsPerBlock, Size.BlockCount, Saxpy, 2.0F, DeviceX,
                  DeviceY, Count)
      .thenCopyD2H(DeviceY, Y);
  dieIfError(Stream.blockHostUntilDone());

  for (int I = 0; I < Count; ++I) {
    if (Y[I] != static_cast<float>(2 * I + 7)) {
      std::printf("Y[%d] is %g, not %d\n", I, Y[I], 2 * I + 7);
      return EXIT_FAILURE;
    }
  }
  std::printf("saxpy of %d elements is right on %s\n", Count,
              GPU.getName().c_str());
  return EXIT_SUCCESS;
}
