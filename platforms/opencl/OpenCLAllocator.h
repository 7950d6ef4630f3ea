/// \file
/// Device buffers and pinned host memory.

#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "opencl/OpenCLContext.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// A PlatformMemory::Handle is a `cl_mem`. Thread-safe.
class OpenCLAllocator {
public:
  /// `Queue` is for this object alone, so that it never waits for a stream.
  OpenCLAllocator(OpenCLContext &Context, OpenCLOwner<cl_command_queue> Queue)
      : Context(Context), Queue(std::move(Queue)) {}

  /// A buffer whose storage exists by the time this returns.
  Expected<OpenCLOwner<cl_mem>> allocateBuffer(std::size_t ByteCount);

  Expected<PlatformMemory> allocatePinned(std::size_t ByteCount);
  void deallocatePinned(const PlatformMemory &Memory);
  bool isPinned(const void *Address) const;

private:
  Expected<OpenCLOwner<cl_mem>> createBuffer(cl_mem_flags Flags,
                                             std::size_t ByteCount);

  OpenCLContext &Context;
  OpenCLOwner<cl_command_queue> Queue;

  mutable std::mutex Mutex;
  /// The start of each pinned range, by its end.
  std::map<std::uintptr_t, std::uintptr_t> PinnedRanges;
};

} // namespace streamexecutor::detail
