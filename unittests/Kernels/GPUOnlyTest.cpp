/// \file
/// Kernels that the host cannot run keep their typed loaders for CUDA.

#include <numeric>

#include "GPUOnly.se.h"
#include "KernelTest.h"

namespace streamexecutor::test {
namespace {

using GPUOnly = KernelTest;
SE_TEST_WHERE_CUDA_SOURCE_RUNS(GPUOnly);

TEST_P(GPUOnly, InlinePTX) {
  auto Lanes = device().createKernel<gpu::LanesKernel>(gpu::LanesLoaderSpec);
  if (isOn("host")) {
    EXPECT_THAT(Lanes, failsWith("lanes", "inline PTX"));
    return;
  }
  auto Out = makeZeros<unsigned>(70);
  run(valueOf(std::move(Lanes)), 70, 1, Out);
  std::vector<unsigned> Found = download(Out);
  for (unsigned I = 0; I < Found.size(); ++I)
    EXPECT_EQ(Found[I], I % 32);
}

TEST_P(GPUOnly, TensorCores) {
  auto Product = device().createKernel<gpu::TensorProductKernel>(
      gpu::TensorProductLoaderSpec);
  if (isOn("host")) {
    EXPECT_THAT(Product, failsWith("tensor_product", "only nvcc reads"));
    return;
  }
  auto Both = makeWholeNumbers<float>(512, -9, 9);
  std::vector<Half> A;
  std::vector<Half> B;
  std::vector<float> Expected(256);
  for (int I = 0; I < 256; ++I) {
    A.emplace_back(Both[I]);
    B.emplace_back(Both[256 + I]);
    for (int K = 0; K < 16; ++K)
      Expected[I] += Both[I / 16 * 16 + K] * Both[256 + K * 16 + I % 16];
  }
  auto C = makeZeros<float>(256);
  run(valueOf(std::move(Product)), 32, 1, upload(A), upload(B), C);
  EXPECT_EQ(download(C), Expected);
}

TEST_P(GPUOnly, TheGridAsAGroup) {
  auto Reverse = device().createKernel<gpu::GroupReverseKernel>(
      gpu::GroupReverseLoaderSpec);
  if (isOn("host")) {
    EXPECT_THAT(Reverse, failsWith("group_reverse", "cooperative_groups.h"));
    return;
  }
  auto In = makeWholeNumbers<int>(257, 0, 9999);
  auto Values = upload(In);
  run(valueOf(std::move(Reverse)), 257, 1, Values,
      SharedDeviceMemory<int>::makeFromElementCount(257));
  EXPECT_EQ(download(Values), std::vector(In.rbegin(), In.rend()));
}

TEST_P(GPUOnly, ATileWiderThanAWarp) {
  auto Wide =
      device().createKernel<gpu::WideTileKernel>(gpu::WideTileLoaderSpec);
  if (isOn("host")) {
    EXPECT_THAT(Wide, failsWith("wide_tile", "cooperative_groups.h"));
    return;
  }
  auto Out = makeZeros<int>(128);
  run(valueOf(std::move(Wide)), 128, 1, Out);
  std::vector<int> Found = download(Out);
  for (int T = 0; T < 128; ++T)
    EXPECT_EQ(Found[T], T % 64);
}

TEST_P(GPUOnly, APlainKernelOfTheSameFileRunsAnywhere) {
  auto Out = makeZeros<int>(4);
  run(SE_LOAD(gpu::CountUp), 4, 1, Out);
  EXPECT_THAT(download(Out), testing::ElementsAre(0, 1, 2, 3));
}

} // namespace
} // namespace streamexecutor::test
