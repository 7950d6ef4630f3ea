/// \file
/// Runs CUDASaxpy's kernel, unchanged, on all CPU cores.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "Saxpy.se.h"
#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

int main() {
  se::Platform *Host = getOrDie(se::PlatformManager::getPlatformByName("host"));
  se::Device Device = getOrDie(Host->getDevice(0));
  auto Saxpy = getOrDie(
      Device.createKernel<kernels::SaxpyKernel>(kernels::SaxpyLoaderSpec));

  constexpr int Count = 100003;
  constexpr int BlockSize = 256;
  auto X = getOrDie(Device.allocateDeviceMemory<float>(Count));
  auto Y = getOrDie(Device.allocateDeviceMemory<float>(Count));
  std::vector<float> Result(Count);

  // A stream keeps its first error, so one check at the end is enough.
  dieIfError(getOrDie(Device.createStream())
                 .thenFill(X, 3.0F)
                 .thenFill(Y, 1.0F)
                 .thenLaunch(BlockSize, (Count + BlockSize - 1) / BlockSize,
                             Saxpy, 2.0F, X, Y, Count)
                 .thenCopyD2H(Y, Result)
                 .blockHostUntilDone());

  auto Right = std::ranges::count(Result, 7.0F);
  std::cout << Right << " of " << Count << " results are right on "
            << Device.getName() << '\n';
  return Right == Count ? EXIT_SUCCESS : EXIT_FAILURE;
}
