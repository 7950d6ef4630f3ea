/// \file
/// Computes Y = A * X + Y with an OpenCL C kernel, on the first OpenCL device.

#include <cstdlib>
#include <iostream>
#include <numeric>
#include <vector>

#include "Saxpy.se.h"
#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

constexpr int NoDeviceExitCode = 77;

int main() {
  se::Platform *OpenCL =
      getOrDie(se::PlatformManager::getPlatformByName("OpenCL"));
  if (OpenCL->getDeviceCount() == 0) {
    std::cerr << "No OpenCL device: " << OpenCL->getUnavailableReason() << '\n';
    return NoDeviceExitCode;
  }
  se::Device Device = getOrDie(OpenCL->getDevice(0));

  // se-kernelc wrote this type and this spec from Saxpy.cl.
  auto Saxpy = getOrDie(
      Device.createKernel<kernels::SaxpyKernel>(kernels::SaxpyLoaderSpec));

  constexpr int N = 100003;
  std::vector<float> X(N);
  std::iota(X.begin(), X.end(), 0.0F);
  std::vector<float> Y(N, 1.0F);
  auto DeviceX = getOrDie(Device.allocateDeviceMemory<float>(N));
  auto DeviceY = getOrDie(Device.allocateDeviceMemory<float>(N));

  // The grid counts work-groups, not work-items as OpenCL's global size does.
  auto Threads = getOrDie(Saxpy.suggestLaunchSize()).ThreadsPerBlock;
  se::Stream Stream = getOrDie(Device.createStream());
  Stream.thenCopyH2D(X, DeviceX)
      .thenCopyH2D(Y, DeviceY)
      .thenLaunch(Threads, (N + Threads - 1) / Threads, Saxpy, N, 2.0F, DeviceX,
                  DeviceY)
      .thenCopyD2H(DeviceY, Y);
  dieIfError(Stream.blockHostUntilDone());

  for (int I = 0; I < N; ++I)
    if (Y[I] != static_cast<float>((2 * I) + 1)) {
      std::cerr << "Wrong result at " << I << ": " << Y[I] << '\n';
      return EXIT_FAILURE;
    }
  std::cout << N << " results are right on " << Device.getName() << '\n';
}
