/// \file
/// The library's side of checks on CUDA, without a GPU: commands run at once,
/// and the test plays the failing thread.

#include <cstring>
#include <deque>

#include "TestSupport.h"
#include "cuda/CUDACheckTable.h"
#include "cuda/CUDAChecks.h"

namespace streamexecutor::detail {
namespace {

using device::detail::CheckLabel;
using device::detail::CheckReport;
using device::detail::CheckSlotCount;
using test::failsWith;

CheckLabel Labels[CheckSlotCount];
CheckReport Reports[CheckSlotCount];
int FillCount = 0;
bool AreStreamsBusy = false;

CUDAContext &getContext() {
  static CUDADriver Driver;
  auto Succeed = [](auto...) { return CUDA_SUCCESS; };
  Driver.CtxGetCurrent = Succeed;
  Driver.StreamCreateWithPriority = Succeed;
  Driver.MemsetD8Async = Succeed;
  Driver.MemAlloc = [](CUdeviceptr *Out, std::size_t) {
    *Out = toCUDAAddress(Labels);
    return CUDA_SUCCESS;
  };
  Driver.MemHostAlloc = [](void **Out, std::size_t, unsigned) {
    *Out = Reports;
    return CUDA_SUCCESS;
  };
  Driver.MemsetD32Async = [](CUdeviceptr To, unsigned Word, auto...) {
    std::memcpy(fromCUDAAddress(To), &Word, sizeof(Word));
    ++FillCount;
    return CUDA_SUCCESS;
  };
  Driver.StreamQuery = [](CUstream) {
    return AreStreamsBusy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
  };
  static CUDAContext Context(Driver, 0, 0, nullptr);
  return Context;
}

class CheckSlots : public testing::Test {
protected:
  void TearDown() override {
    AreStreamsBusy = false;
    for (CUDAStreamChecks &S : Streams)
      S.close();
  }

  CUDAStreamChecks &makeStream() { return Streams.emplace_back(nullptr); }

  /// The kernel fails if there is a message.
  Error launch(CUDAStreamChecks &S, const std::string &Name,
               const std::string &Message = "") {
    CUDAKernelChecks Kernel = {Table, Table->numberKernel(Name), 255};
    return S.launch(Kernel, [&](unsigned Tag) {
      std::size_t Bytes = Kernel.addTag(1000, Tag);
      EXPECT_TRUE(Bytes % 2 == 1 && Bytes >= 1000 && Bytes <= 1255) << Bytes;
      std::size_t Slot = Bytes % 256 / 2;
      if (!Message.empty() && !std::exchange(Labels[Slot].IsClaimed, 1)) {
        Reports[Slot] = {Labels[Slot].Epoch,
                         ++Launches,
                         Labels[Slot].Kernel,
                         7,
                         {1, 2, 3},
                         {4, 5, 6},
                         {},
                         "a.cu"};
        Message.copy(Reports[Slot].Message, sizeof(CheckReport::Message));
      }
      return Error::success();
    });
  }

private:
  CUDACheckTable *Table = test::valueOf(CUDACheckTable::get(getContext()));
  std::deque<CUDAStreamChecks> Streams;
  unsigned long long Launches = 0;
};

TEST_F(CheckSlots, KeepTheEarliestFailureUntilItIsTaken) {
  CUDAStreamChecks &S = makeStream();
  for (std::string Message : {"first round", "second round"}) {
    EXPECT_OK(launch(S, "a"));
    EXPECT_OK(S.getStatus());
    EXPECT_OK(launch(S, "b", Message));
    EXPECT_OK(launch(S, "a", "later"));
    EXPECT_EQ(S.getStatus().getMessage(),
              "a.cu:7: a check failed in kernel 'b', block (1, 2, 3), "
              "thread (4, 5, 6): " +
                  Message);
    S.resume();
  }
}

TEST_F(CheckSlots, RepeatedLaunchesQueueNothingMore) {
  CUDAStreamChecks &S = makeStream();
  for (int Round = 0; Round < 3; ++Round) {
    FillCount = 0;
    for (const char *Name : {"a", "b", "c"})
      EXPECT_OK(launch(S, Name));
    EXPECT_EQ(FillCount > 0, Round == 0);
  }
}

TEST_F(CheckSlots, NameTheKernelWhenThereAreMoreThanSlots) {
  CUDAStreamChecks &S = makeStream();
  for (int I = 0; I < 300; ++I)
    EXPECT_OK(launch(S, std::to_string(I), I == 200 || I == 250 ? "no" : ""));
  EXPECT_THAT(S.getStatus(), failsWith("kernel '200'"));
}

TEST_F(CheckSlots, MarksCarryOnlyWhatCameBeforeThem) {
  CUDAStreamChecks &S = makeStream();
  CUDAStreamChecks &Waiter = makeStream();
  EXPECT_OK(launch(S, "a"));
  CUDACheckMark Before = S.mark();
  EXPECT_OK(launch(S, "a", "between"));
  CUDACheckMark After = S.mark();
  S.resume();
  Waiter.inherit(Before);
  Waiter.inherit(S.mark());
  EXPECT_OK(Waiter.getStatus());
  Waiter.inherit(After);
  EXPECT_THAT(Waiter.mark().getFailure(), failsWith("between"));
  Waiter.resume();
  EXPECT_OK(Waiter.getStatus());
}

TEST_F(CheckSlots, PassFromIdleStreamsOnly) {
  CUDAStreamChecks &Failed = makeStream();
  EXPECT_OK(launch(Failed, "a", "before losing the slot"));
  AreStreamsBusy = true;
  for (unsigned I = 1; I < CheckSlotCount; ++I)
    ASSERT_OK(launch(makeStream(), "a"));
  CUDAStreamChecks &Extra = makeStream();
  EXPECT_THAT(launch(Extra, "a"), failsWith("too many streams"));

  AreStreamsBusy = false;
  EXPECT_OK(launch(Extra, "a"));
  EXPECT_OK(Extra.getStatus());
  EXPECT_OK(launch(Extra, "a", "in the same slot"));
  EXPECT_THAT(Extra.getStatus(), failsWith("in the same slot"));
  EXPECT_THAT(Failed.getStatus(), failsWith("before losing"));
}

} // namespace
} // namespace streamexecutor::detail
