// A user's program: runs three generated loaders on the host platform.

#include <array>
#include <cstdio>

#include "first/Store.se.h"
#include "other/Store.se.h"
#include "second/Store.se.h"
#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

namespace {

int run(const se::MultiKernelLoaderSpec &Spec) {
  se::Platform *Host = getOrDie(se::PlatformManager::getPlatformByName("host"));
  se::Device Device = getOrDie(Host->getDevice(0));
  auto Store = getOrDie(Device.createKernel<app::StoreKernel>(Spec));
  auto Memory = getOrDie(Device.allocateDeviceMemory<int>(1));
  std::array<int, 1> Value = {};
  dieIfError(getOrDie(Device.createStream())
                 .thenLaunch(1, 1, Store, Memory)
                 .thenCopyD2H(Memory, Value)
                 .blockHostUntilDone());
  return Value[0];
}

} // namespace

int main() {
  std::printf("host: %d %d %d\n", run(other::StoreLoaderSpec),
              run(app::StoreLoaderSpec), run(app::StoreProductLoaderSpec));
}
