/// \file
/// A program of its own, because it replaces `operator new`.

#include <cstdlib>
#include <new>

#include "TestSupport.h"

namespace {
thread_local std::size_t Allocations = 0;
} // namespace

void *operator new(std::size_t Bytes) {
  ++Allocations;
  if (void *Memory = std::malloc(Bytes))
    return Memory;
  throw std::bad_alloc();
}
void *operator new(std::size_t Bytes, const std::nothrow_t &) noexcept {
  ++Allocations;
  return std::malloc(Bytes);
}
void operator delete(void *Memory) noexcept { std::free(Memory); }
void operator delete(void *Memory, std::size_t) noexcept { std::free(Memory); }

namespace streamexecutor::test {
namespace {

TEST(LaunchPath, AllocatesNothingOnceWarm) {
  using Cells = GlobalDeviceMemory<int>;
  using AddKernel = Kernel<int, Cells, SharedDeviceMemory<int>>;
  Device Host = getDevice("host");
  int Sum = 0;
  std::size_t BeforeLoading = Allocations;
  MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("add", [&Sum](const void **Arguments) {
    Sum += *static_cast<const int *>(Arguments[0]);
  });
  auto Add = valueOf(Host.createKernel<AddKernel>(Spec));
  ASSERT_GT(Allocations, BeforeLoading) << "the counter is not connected";
  Cells Memory = valueOf(Host.allocateDeviceMemory<int>(10));
  auto Scratch = SharedDeviceMemory<int>::makeFromElementCount(8);
  Stream S = valueOf(Host.createStream());

  std::size_t InLastRound = 0;
  for (int Round = 0; Round < 20; ++Round) {
    Gate Shut(S);
    Shut.waitUntilReached();
    std::size_t Before = Allocations;
    for (int I = 0; I < 500; ++I)
      S.thenLaunch(1, 1, Add, 1, Memory.asSlice().slice(1), Scratch);
    InLastRound = Allocations - Before;
    Shut.open();
    ASSERT_OK(S.blockHostUntilDone());
  }
  EXPECT_EQ(InLastRound, 0U);
  EXPECT_EQ(Sum, 10000);
}

} // namespace
} // namespace streamexecutor::test
