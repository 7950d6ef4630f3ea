/// \file
/// Checks in kernels, whose failure becomes the stream's error.

#pragma once

#include "streamexecutor/device/detail/CheckRecords.h"

#ifdef SE_DETAIL_CUDA

/// Unless the condition holds, ends this thread and fails the stream that
/// launched the kernel. Other threads may go on, and no barrier waits for this
/// one. `NDEBUG` changes nothing.
#define SE_DEVICE_CHECK(Condition, Message)                                    \
  do {                                                                         \
    if (__builtin_expect(!(Condition), 0))                                     \
      ::streamexecutor::device::detail::failCheck(Message, __FILE__,           \
                                                  __LINE__);                   \
  } while (false)

#ifdef __SE_KERNELC__

extern "C" __device__ void __se_device_check_failed(const char *Message,
                                                    const char *File, int Line);

namespace streamexecutor::device::detail {

__device__ inline void failCheck(const char *Message, const char *File,
                                 int Line) {
  __se_device_check_failed(Message, File, Line);
}

} // namespace streamexecutor::device::detail

#else

#ifndef __CUDACC_RTC__
#include <stdio.h>
#endif

namespace streamexecutor::device::detail {

/// The library sets it when it loads the module. As a template, it exists only
/// in modules that have a check. `Version` counts changes to the records.
template <int Version> __device__ CheckTables ModuleChecks;

template <int Size>
__device__ void copyText(char (&To)[Size], const char *From) {
#pragma unroll 1
  for (int I = 0; I < Size; ++I)
    if ((To[I] = From[I]) == '\0')
      break;
}

__device__ inline void writeReport(CheckReport &Report, const CheckLabel &Label,
                                   const char *Message, const char *File,
                                   int Line) {
  asm("mov.u64 %0, %%gridid;" : "=l"(Report.LaunchNumber));
  Report.Kernel = Label.Kernel;
  Report.Line = Line;
  Report.Block[0] = blockIdx.x;
  Report.Block[1] = blockIdx.y;
  Report.Block[2] = blockIdx.z;
  Report.Thread[0] = threadIdx.x;
  Report.Thread[1] = threadIdx.y;
  Report.Thread[2] = threadIdx.z;
  copyText(Report.Message, Message);
  // Of a long path, the end says most.
  constexpr int Room = sizeof(Report.File);
  int Length = 0;
  while (File[Length] != '\0')
    ++Length;
  copyText(Report.File, File + (Length > Room ? Length - Room : 0));
  __threadfence_system();
  *static_cast<volatile unsigned long long *>(&Report.Epoch) = Label.Epoch;
}

template <int Version = 1>
[[noreturn]] __device__ __noinline__ void
failCheck(const char *Message, const char *File, int Line) {
  const volatile CheckTables &Tables = ModuleChecks<Version>;
  unsigned Tag = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(Tag));
  unsigned Slot = (Tag & CheckTagMask) / 2;
  if (!Tables.Labels || Tag % 2 == 0) {
    // Launched by other means, so there is no stream to tell.
    printf("%s:%d: a check failed: %s\n", File, Line, Message);
    __trap();
  }
  CheckLabel &Label = Tables.Labels[Slot];
  if (!*static_cast<volatile unsigned *>(&Label.IsClaimed) &&
      atomicExch(&Label.IsClaimed, 1U) == 0)
    writeReport(Tables.Reports[Slot], Label, Message, File, Line);
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();
}

} // namespace streamexecutor::device::detail

#endif
#endif
