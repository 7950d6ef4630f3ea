// A user's program: doubles three numbers on the host platform.

#include <array>
#include <cstdio>

#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

int main() {
  se::Platform *Host = getOrDie(se::PlatformManager::getPlatformByName("host"));
  se::Device Device = getOrDie(Host->getDevice(0));

  se::MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("twice", [](const void *const *Arguments) {
    int *Values = *static_cast<int *const *>(Arguments[0]);
    for (int I = 0; I < 3; ++I)
      Values[I] *= 2;
  });
  using TwiceKernel = se::Kernel<se::GlobalDeviceMemory<int>>;
  TwiceKernel Twice = getOrDie(Device.createKernel<TwiceKernel>(Spec));

  std::array<int, 3> Values = {1, 2, 3};
  auto Memory = getOrDie(Device.allocateDeviceMemory<int>(Values.size()));
  se::Stream Stream = getOrDie(Device.createStream());
  Stream.thenCopyH2D(Values, Memory)
      .thenLaunch(1, 1, Twice, Memory)
      .thenCopyD2H(Memory, Values);
  dieIfError(Stream.blockHostUntilDone());
  std::printf("%s: %d %d %d\n", Device.getName().c_str(), Values[0], Values[1],
              Values[2]);
}
