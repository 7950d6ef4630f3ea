#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

#include "Executor/Interop.h"
#include "opencl/OpenCLDevice.h"
#include "opencl/OpenCLStream.h"

namespace streamexecutor {
namespace detail {
namespace {

template <typename Ours, typename Base>
Expected<Ours *> toOpenCL(Expected<Base *> Object, std::string_view Noun) {
  if (!Object)
    return Object.takeError();
  if (auto *Result = dynamic_cast<Ours *>(*Object))
    return Result;
  return invalidArgument("the ", Noun,
                         " does not belong to the OpenCL platform");
}

Expected<OpenCLDevice *> toOpenCL(const Device &D) {
  return toOpenCL<OpenCLDevice, PlatformDevice>(&getPlatformDevice(D),
                                                "device");
}

} // namespace

Expected<opencl::NativeBuffer> exposeOpenCLBuffer(const MemoryRange &Range,
                                                  std::size_t ElementBytes) {
  SE_TRY_ASSIGN(ExposedMemory Memory, exposeMemory(Range, ElementBytes));
  SE_TRY(toOpenCL(Memory.Owner).takeError());
  return opencl::NativeBuffer{static_cast<cl_mem>(Memory.Handle),
                              Memory.Offset};
}

Expected<MemoryHandle> adoptOpenCLBuffer(const Device &D, cl_mem Buffer,
                                         std::size_t Count,
                                         std::size_t ElementBytes) {
  SE_TRY_ASSIGN(OpenCLDevice * Ours, toOpenCL(D));
  Expected<std::size_t> Measured = Ours->measureForeignBuffer(Buffer);
  SE_TRY(withContext("adoptBuffer", Measured.takeError()));
  std::size_t Size = *Measured;
  if (Count > Size / ElementBytes)
    return outOfRange("adoptBuffer: ", Count, " elements of ", ElementBytes,
                      " bytes do not fit in a buffer of ", Size, " bytes");
  SE_TRY(checkOpenCL(cl().RetainMemObject(Buffer), "clRetainMemObject"));
  return adoptMemory(D, {Buffer, nullptr, Count * ElementBytes}, Count,
                     [Buffer] { cl().ReleaseMemObject(Buffer); });
}

} // namespace detail

namespace opencl {

using namespace detail;

Expected<cl_device_id> getNativeDevice(const Device &D) {
  SE_TRY_ASSIGN(OpenCLDevice * Ours, toOpenCL(D));
  return Ours->getContext().getDevice();
}

Expected<cl_context> getNativeContext(const Device &D) {
  SE_TRY_ASSIGN(OpenCLDevice * Ours, toOpenCL(D));
  return Ours->getContext().get();
}

Expected<cl_command_queue> getNativeQueue(const Stream &S) {
  SE_TRY_ASSIGN(auto *Ours,
                toOpenCL<OpenCLStream>(getPlatformStream(S), "stream"));
  return Ours->getNative();
}

Expected<cl_event> getNativeEvent(const Event &E) {
  SE_TRY_ASSIGN(auto *Ours, toOpenCL<OpenCLEvent>(exposeEvent(E), "event"));
  auto Record = Ours->getRecord();
  if (!Record)
    return badState("an event has no cl_event until a stream records it");
  if (cl_event Native = Record->getNative())
    return Native;
  return Record->getStreamStatus();
}

Expected<cl_kernel> getNativeKernel(const KernelBase &K) {
  SE_TRY_ASSIGN(auto *Ours,
                toOpenCL<OpenCLKernel>(getPlatformKernel(K), "kernel"));
  return Ours->getNative();
}

Expected<Stream> adoptQueue(const Device &D, cl_command_queue Queue) {
  SE_TRY_ASSIGN(OpenCLDevice * Ours, toOpenCL(D));
  auto *Get = cl().GetCommandQueueInfo;
  if (!Queue || queryValue<cl_context>(Get, Queue, CL_QUEUE_CONTEXT) !=
                    Ours->getContext().get())
    return invalidArgument("adoptQueue: this is not a queue of the device's "
                           "context; create it with getNativeContext");
  if (queryValue<cl_command_queue_properties>(Get, Queue, CL_QUEUE_PROPERTIES) &
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return invalidArgument("adoptQueue: a stream needs an in-order queue, but "
                           "this one runs out of order");
  SE_TRY(checkOpenCL(cl().RetainCommandQueue(Queue), "clRetainCommandQueue"));
  SE_TRY_ASSIGN(auto Native,
                Ours->wrapQueue(OpenCLOwner<cl_command_queue>(Queue)));
  return adoptStream(D, std::move(Native));
}

} // namespace opencl
} // namespace streamexecutor
