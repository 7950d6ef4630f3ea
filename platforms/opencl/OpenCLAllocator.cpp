#include "opencl/OpenCLAllocator.h"

namespace streamexecutor::detail {

Expected<OpenCLOwner<cl_mem>>
OpenCLAllocator::createBuffer(cl_mem_flags Flags, std::size_t ByteCount) {
  SE_TRY(Context.getStatus());
  auto Largest = Context.query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (ByteCount > Largest)
    return outOfMemory("out of memory: ", ByteCount,
                       " bytes were asked for, but one buffer on ",
                       Context.getDescription().Name, " holds at most ",
                       Largest, "; split the data");
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_mem> Buffer(cl().CreateBuffer(
      Context.get(), CL_MEM_READ_WRITE | Flags, ByteCount, nullptr, &Code));
  SE_TRY(checkOpenCL(Code, "clCreateBuffer"));
  return Buffer;
}

Expected<OpenCLOwner<cl_mem>>
OpenCLAllocator::allocateBuffer(std::size_t ByteCount) {
  SE_TRY_ASSIGN(OpenCLOwner<cl_mem> Buffer, createBuffer(0, ByteCount));
  // Drivers find the storage at first use. Without this write, a lack of it
  // would fail some later command, when the pool can no longer free its cache.
  const char Byte = 0;
  SE_TRY(checkOpenCL(cl().EnqueueWriteBuffer(Queue.get(), Buffer.get(), CL_TRUE,
                                             0, 1, &Byte, 0, nullptr, nullptr),
                     "reserving device memory"));
  return Buffer;
}

Expected<PlatformMemory>
OpenCLAllocator::allocatePinned(std::size_t ByteCount) {
  SE_TRY_ASSIGN(OpenCLOwner<cl_mem> Buffer,
                createBuffer(CL_MEM_ALLOC_HOST_PTR, ByteCount));
  cl_int Code = CL_SUCCESS;
  void *Mapped = cl().EnqueueMapBuffer(Queue.get(), Buffer.get(), CL_TRUE,
                                       CL_MAP_READ | CL_MAP_WRITE, 0, ByteCount,
                                       0, nullptr, nullptr, &Code);
  SE_TRY(checkOpenCL(Code, "mapping pinned memory"));
  auto Start = reinterpret_cast<std::uintptr_t>(Mapped);
  std::lock_guard Lock(Mutex);
  PinnedRanges[Start + ByteCount] = Start;
  return PlatformMemory{Buffer.release(), Mapped, ByteCount};
}

void OpenCLAllocator::deallocatePinned(const PlatformMemory &Memory) {
  {
    std::lock_guard Lock(Mutex);
    PinnedRanges.erase(reinterpret_cast<std::uintptr_t>(Memory.HostPointer) +
                       Memory.ByteCount);
  }
  OpenCLOwner<cl_mem> Buffer(static_cast<cl_mem>(Memory.Handle));
  if (Context.getStatus())
    return;
  cl().EnqueueUnmapMemObject(Queue.get(), Buffer.get(), Memory.HostPointer, 0,
                             nullptr, nullptr);
  cl().Finish(Queue.get());
}

bool OpenCLAllocator::isPinned(const void *Address) const {
  auto Value = reinterpret_cast<std::uintptr_t>(Address);
  std::lock_guard Lock(Mutex);
  auto Range = PinnedRanges.upper_bound(Value);
  return Range != PinnedRanges.end() && Range->second <= Value;
}

} // namespace streamexecutor::detail
