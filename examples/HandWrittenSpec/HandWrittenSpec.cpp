/// \file
/// Computes Y = A * X + Y without se-kernelc: the kernel is a C++ function, and
/// its type and its spec are written by hand.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

namespace {

using Floats = se::GlobalDeviceMemory<float>;
using SaxpyKernel = se::Kernel<std::int64_t, float, Floats, Floats>;

/// Does the work of one whole block. Nothing checks these casts against
/// SaxpyKernel, so keep the two side by side.
void saxpyBlock(const void *const *Arguments, const se::HostBlock &Block) {
  auto Count = *static_cast<const std::int64_t *>(Arguments[0]);
  float A = *static_cast<const float *>(Arguments[1]);
  const float *X = *static_cast<float *const *>(Arguments[2]);
  float *Y = *static_cast<float *const *>(Arguments[3]);

  std::int64_t Begin = Block.X * Block.BlockSize.X;
  std::int64_t End = std::min(Begin + Block.BlockSize.X, Count);
  for (std::int64_t I = Begin; I < End; ++I)
    Y[I] += A * X[I];
}

} // namespace

int main() {
  se::Platform *Host = getOrDie(se::PlatformManager::getPlatformByName("host"));
  se::Device Device = getOrDie(Host->getDevice(0));
  SaxpyKernel Saxpy = getOrDie(Device.createKernel<SaxpyKernel>(
      se::MultiKernelLoaderSpec().addHostFunction("saxpy", saxpyBlock)));

  constexpr std::int64_t Count = 100003;
  constexpr std::int64_t BlockSize = 1024;
  Floats X = getOrDie(Device.allocateDeviceMemory<float>(Count));
  Floats Y = getOrDie(Device.allocateDeviceMemory<float>(Count));
  std::vector<float> Result(Count);

  // A stream keeps its first error, so one check at the end is enough.
  dieIfError(getOrDie(Device.createStream())
                 .thenFill(X, 3.0F)
                 .thenFill(Y, 1.0F)
                 .thenLaunch(BlockSize, (Count + BlockSize - 1) / BlockSize,
                             Saxpy, Count, 2.0F, X, Y)
                 .thenCopyD2H(Y, Result)
                 .blockHostUntilDone());

  auto Right = std::ranges::count(Result, 7.0F);
  std::cout << Right << " of " << Count << " results are right on "
            << Device.getName() << '\n';
  return Right == Count ? EXIT_SUCCESS : EXIT_FAILURE;
}
