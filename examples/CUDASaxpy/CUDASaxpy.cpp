/// \file
/// Runs a kernel that nvcc built, from a program that nvcc did not build.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

/// What `nvcc -fatbin` made of Saxpy.cu; the build links it in.
extern "C" const char SaxpyFatbin[];

/// The parameters of `saxpy`. createKernel checks them against the code.
using SaxpyKernel = se::Kernel<float, se::GlobalDeviceMemory<const float>,
                               se::GlobalDeviceMemory<float>, int>;

int main() {
  se::Platform *CUDA = getOrDie(se::PlatformManager::getPlatformByName("CUDA"));
  if (CUDA->getDeviceCount() == 0) {
    constexpr int Skipped = 77;
    std::printf("No CUDA device: %s\n", CUDA->getUnavailableReason().c_str());
    return Skipped;
  }
  se::Device GPU = getOrDie(CUDA->getDevice(0));

  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAFatbinInMemory("saxpy", SaxpyFatbin);
  SaxpyKernel Saxpy = getOrDie(GPU.createKernel<SaxpyKernel>(Spec));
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
