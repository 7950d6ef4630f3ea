/// \file
/// Shares devices, queues, buffers, events and kernels with OpenCL code.
///
/// A native handle is borrowed: it stays valid while the object it came from
/// does. Every function fails for an object of another platform.

#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <cstddef>
#include <type_traits>

#include "streamexecutor/Device.h"

namespace streamexecutor {
namespace opencl {

/// Where memory lies in an OpenCL buffer.
struct NativeBuffer {
  /// Null for an empty allocation.
  cl_mem Buffer = nullptr;
  std::size_t ByteOffset = 0;
};

} // namespace opencl

namespace detail {
Expected<opencl::NativeBuffer> exposeOpenCLBuffer(const MemoryRange &Range,
                                                  std::size_t ElementBytes);
Expected<MemoryHandle> adoptOpenCLBuffer(const Device &D, cl_mem Buffer,
                                         std::size_t Count,
                                         std::size_t ElementBytes);
} // namespace detail

namespace opencl {

Expected<cl_device_id> getNativeDevice(const Device &D);

/// The context, which holds this device alone.
Expected<cl_context> getNativeContext(const Device &D);

/// The stream's in-order queue, once all work enqueued so far is in it; this
/// waits for callbacks and copies of registered memory that are still to run.
/// Call it anew before native commands that must follow the stream's work.
Expected<cl_command_queue> getNativeQueue(const Stream &S);

/// The event of the latest record, valid until the next. Waits as
/// getNativeQueue does, and fails if there has been no record.
Expected<cl_event> getNativeEvent(const Event &E);

/// Setting its arguments races with launches of `K` that have not yet reached
/// the native queue.
Expected<cl_kernel> getNativeKernel(const KernelBase &K);

/// The buffer of a GlobalDeviceMemory or of a slice of one. Even a whole
/// allocation may start at an offset and end before the buffer does.
template <typename Memory>
Expected<NativeBuffer> getNativeBuffer(const Memory &M) {
  return detail::exposeOpenCLBuffer(detail::onDevice(M).Range,
                                    sizeof(typename Memory::ElementTy));
}

/// A stream on an in-order queue of getNativeContext(D), which it retains. To
/// time events, the queue needs `CL_QUEUE_PROFILING_ENABLE`.
Expected<Stream> adoptQueue(const Device &D, cl_command_queue Queue);

/// The first `Count` elements of a buffer of getNativeContext(D), which the
/// result retains.
template <typename T>
Expected<GlobalDeviceMemory<T>> adoptBuffer(const Device &D, cl_mem Buffer,
                                            std::size_t Count) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "elements must be trivially copyable and not const");
  auto Handle = detail::adoptOpenCLBuffer(D, Buffer, Count, sizeof(T));
  if (!Handle)
    return Handle.takeError();
  return detail::makeDeviceMemory<T>(std::move(*Handle));
}

} // namespace opencl
} // namespace streamexecutor
