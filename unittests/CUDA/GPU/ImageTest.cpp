/// \file
/// Reads the headers of real images. These tests need nvcc but no GPU.

#include <string>

#include "GPUTest.h"
#include "cuda/CUDAImage.h"

namespace streamexecutor::test {
namespace {

using detail::CUDAFormat;
using detail::identifyCUDABinary;
using detail::identifyCUDAFile;

std::vector<detail::CUDAImage> getBinaries() {
  return {{CUDAFormat::Cubin, {HopperCubin, HopperCubinSize}},
          {CUDAFormat::Cubin, {TuringCubin, TuringCubinSize}},
          {CUDAFormat::Fatbin, {TestFatbin, TestFatbinSize}}};
}

TEST(Image, HeadersGiveTheExactLength) {
  for (auto [Format, Bytes] : getBinaries()) {
    detail::CUDAImage Image = valueOf(identifyCUDABinary(Bytes.data()));
    EXPECT_EQ(Image.Format, Format);
    EXPECT_EQ(Image.Bytes.size(), Bytes.size());
    std::string Padded = std::string(Bytes) + "padding";
    EXPECT_EQ(valueOf(identifyCUDAFile(Padded)).Bytes.size(), Bytes.size());
  }
}

TEST(Image, EveryTruncationIsRefused) {
  for (auto [Format, Bytes] : getBinaries())
    for (std::size_t Size = 4; Size < Bytes.size(); ++Size)
      ASSERT_THAT(identifyCUDAFile(Bytes.substr(0, Size)),
                  failsWith("truncated"))
          << Size;
}

TEST(Image, AFatbinMemberMayNotLeaveTheFatbin) {
  std::string Damaged(TestFatbin, TestFatbinSize);
  constexpr std::size_t FirstMemberSizeByte = 16 + 8 + 3;
  Damaged[FirstMemberSizeByte] = 1;
  EXPECT_THAT(identifyCUDAFile(Damaged), failsWith("damaged"));
}

TEST(Image, PTXIsKnownByItsContent) {
  detail::CUDAImage Image =
      valueOf(identifyCUDAFile({TestPTX, TestPTXSize + 1}));
  EXPECT_EQ(Image.Format, CUDAFormat::PTX);
  EXPECT_EQ(Image.Bytes.size(), TestPTXSize);
}

TEST(Image, OtherContentIsRefused) {
  EXPECT_THAT(identifyCUDAFile(""), failsWith("empty"));
  EXPECT_THAT(identifyCUDAFile("__global__ void f() {}"), failsWith("not PTX"));
  EXPECT_THAT(identifyCUDABinary(""), failsWith("neither"));
  EXPECT_THAT(identifyCUDABinary(nullptr), failsWith("null"));

  std::string ForTheHost(HopperCubin, HopperCubinSize);
  constexpr std::size_t MachineByte = 18;
  ForTheHost[MachineByte] = 62;
  EXPECT_THAT(identifyCUDAFile(ForTheHost), failsWith("not a 64-bit cubin"));
}

} // namespace
} // namespace streamexecutor::test
