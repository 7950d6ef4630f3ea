/// \file
/// A program that keeps to the names of LLVM's 2016 StreamExecutor.

#include <cstddef>
#include <vector>

#include "streamexecutor/StreamExecutor.h"
#include "gmock/gmock.h"

namespace se = streamexecutor;

namespace {

using ScaleKernel = se::Kernel<float, se::GlobalDeviceMemory<float>,
                               se::GlobalDeviceMemory<float>, std::size_t>;

void scale(const void *const *Arguments) {
  float Factor = *static_cast<const float *>(Arguments[0]);
  const float *In = *static_cast<float *const *>(Arguments[1]);
  float *Out = *static_cast<float *const *>(Arguments[2]);
  for (std::size_t I = 0; I < *static_cast<const std::size_t *>(Arguments[3]);
       ++I)
    Out[I] = Factor * In[I];
}

const se::MultiKernelLoaderSpec ScaleSpec = [] {
  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("scale", {{{2, 0}, "unused on the host"}});
  Spec.addHostFunction("scale", scale);
  return Spec;
}();

TEST(OriginalInterface, RunsAKernelBetweenCopies) {
  se::Platform *Platform =
      getOrDie(se::PlatformManager::getPlatformByName("host"));
  ASSERT_EQ(Platform->getDeviceCount(), 1U);
  se::Device Device = getOrDie(Platform->getDevice(0));
  ScaleKernel Scale = getOrDie(Device.createKernel<ScaleKernel>(ScaleSpec));

  std::vector<float> Input = {1, 2, 3};
  std::vector<float> Output(3);
  se::RegisteredHostMemory<float> HostIn =
      getOrDie(Device.registerHostMemory<float>(Input));
  se::RegisteredHostMemory<float> HostOut =
      getOrDie(Device.registerHostMemory<float>(Output));
  se::GlobalDeviceMemory<float> In =
      getOrDie(Device.allocateDeviceMemory<float>(3));
  se::GlobalDeviceMemory<float> Out =
      getOrDie(Device.allocateDeviceMemory<float>(3));

  se::Stream Stream = getOrDie(Device.createStream());
  Stream.thenCopyH2D(HostIn, In)
      .thenLaunch(1, 1, Scale, 2.5F, In, Out, Input.size())
      .thenCopyD2H(Out, HostOut);
  se::dieIfError(Stream.blockHostUntilDone());
  EXPECT_TRUE(Stream.isOK());
  EXPECT_THAT(Output, testing::ElementsAre(2.5F, 5.0F, 7.5F));

  se::dieIfError(
      Device.synchronousCopyD2D<float>(In.asSlice().slice(1), Out, 2));
  se::dieIfError(Device.synchronousCopyD2H<float>(Out, Output));
  EXPECT_THAT(Output, testing::ElementsAre(2.0F, 3.0F, 7.5F));
}

} // namespace
