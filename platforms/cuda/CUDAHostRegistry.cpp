#include "cuda/CUDAHostRegistry.h"

#include <algorithm>

#include "Support/Errors.h"

namespace streamexecutor::detail {

CUDAHostRegistry::SegmentMap::iterator
CUDAHostRegistry::findFirstEndingAfter(CUdeviceptr Address) {
  auto Next = Segments.upper_bound(Address);
  if (Next != Segments.begin() && std::prev(Next)->second.End > Address)
    --Next;
  return Next;
}

Expected<CUDAHostRegistry::Segment>
CUDAHostRegistry::lockPages(CUDAContext &Context, CUdeviceptr Start,
                            CUdeviceptr End) {
  SE_TRY_ASSIGN(CUDAAllocationInfo Known, Context.findAllocation(Start));
  if (Known.MemoryType == CU_MEMORYTYPE_DEVICE && !Known.IsManaged)
    return invalidArgument("the range is device memory, not host memory");
  CUdeviceptr KnownEnd = Known.Start + Known.ByteCount;
  if (Known.MemoryType != 0 && Known.Start <= Start && Start < KnownEnd)
    return Segment{std::min(End, KnownEnd), nullptr, 0};

  CUresult Result = Context.invoke(
      &CUDADriver::MemHostRegister, fromCUDAAddress(Start),
      std::size_t{End - Start}, unsigned{CU_MEMHOSTREGISTER_PORTABLE});
  // Other code has locked a later part. Copies still work, through the
  // driver's own staging.
  if (Result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
    return Segment{End, nullptr, 0};
  if (Result != CUDA_SUCCESS)
    return Context.check(
        concat("page-lock ", End - Start, " bytes of host memory"), Result);
  return Segment{End, &Context, 0};
}

Error CUDAHostRegistry::add(CUDAContext &Context, CUdeviceptr Start,
                            std::size_t ByteCount) {
  // Before the lock, whose holder may be waiting for this very callback.
  if (CUDACallbackScope::isActive())
    return Context.check("register host memory", CUDA_ERROR_NOT_PERMITTED);
  SE_TRY(Context.getStatus());

  std::lock_guard Guard(Lock);
  CUdeviceptr End = Start + ByteCount;
  std::size_t Touched = 0;
  auto Next = findFirstEndingAfter(Start);
  for (CUdeviceptr Covered = Start; Covered < End; ++Next, ++Touched) {
    if (Next == Segments.end() || Next->first > Covered) {
      Expected<Segment> Made =
          lockPages(Context, Covered,
                    Next == Segments.end() ? End : std::min(End, Next->first));
      if (!Made) {
        if (Covered != Start)
          dropUser(Start, Covered);
        return Made.takeError();
      }
      Next = Segments.emplace_hint(Next, Covered, *Made);
    }
    ++Next->second.Users;
    Covered = Next->second.End;
  }
  if (Touched > 1)
    ++BrokenCount;
  return Error::success();
}

std::size_t CUDAHostRegistry::dropUser(CUdeviceptr Start, CUdeviceptr End) {
  std::size_t Touched = 0;
  for (auto Next = findFirstEndingAfter(Start);
       Next != Segments.end() && Next->first < End; ++Touched) {
    if (--Next->second.Users != 0) {
      ++Next;
      continue;
    }
    if (CUDAContext *Locker = Next->second.Locker)
      Locker->release("unlock host memory", &CUDADriver::MemHostUnregister,
                      fromCUDAAddress(Next->first));
    Next = Segments.erase(Next);
  }
  return Touched;
}

void CUDAHostRegistry::remove(CUdeviceptr Start, std::size_t ByteCount) {
  std::lock_guard Guard(Lock);
  if (dropUser(Start, Start + ByteCount) > 1)
    --BrokenCount;
}

std::size_t CUDAHostRegistry::getUnbrokenBytes(CUdeviceptr Start,
                                               std::size_t ByteCount) {
  if (BrokenCount == 0 || CUDACallbackScope::isActive())
    return ByteCount;
  std::lock_guard Guard(Lock);
  auto Found = findFirstEndingAfter(Start);
  if (Found == Segments.end() || Found->first > Start)
    return ByteCount;
  return std::min<std::size_t>(ByteCount, Found->second.End - Start);
}

} // namespace streamexecutor::detail
