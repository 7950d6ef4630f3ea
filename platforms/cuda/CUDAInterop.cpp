#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#include "Executor/Interop.h"
#include "Support/Errors.h"
#include "cuda/CUDADevice.h"
#include "cuda/CUDAKernel.h"
#include "cuda/CUDAStream.h"

namespace streamexecutor {
namespace detail {
namespace {

template <typename Native, typename Base>
Expected<Native *> asCUDA(const char *Operation, const char *Noun,
                          Expected<Base *> Object) {
  if (!Object)
    return withContext(Operation, Object.takeError());
  if (auto *Found = dynamic_cast<Native *>(*Object))
    return Found;
  return invalidArgument(Operation, ": the ", Noun,
                         " belongs to another platform than CUDA");
}

Expected<CUDADevice *> asCUDADevice(const char *Operation, const Device &D,
                                    const char *Noun = "device") {
  return asCUDA<CUDADevice, PlatformDevice>(Operation, Noun,
                                            &getPlatformDevice(D));
}

} // namespace

Expected<void *> exposeCUDAMemory(const MemoryRange &Range,
                                  std::size_t ElementBytes) {
  constexpr const char *Operation = "cuda::getDevicePointer";
  Expected<ExposedMemory> Exposed = exposeMemory(Range, ElementBytes);
  if (!Exposed)
    return withContext(Operation, Exposed.takeError());
  SE_TRY(asCUDADevice(Operation, Exposed->Owner, "memory").takeError());
  return fromCUDAAddress(toCUDAAddress(Exposed->Handle) + Exposed->Offset);
}

Expected<MemoryHandle> adoptCUDAMemory(const Device &D, void *Pointer,
                                       std::size_t Count,
                                       std::size_t ElementBytes,
                                       std::size_t Alignment,
                                       std::function<void()> Release) {
  constexpr const char *Operation = "cuda::adoptMemory";
  SE_TRY_ASSIGN(CUDADevice * Owner, asCUDADevice(Operation, D));
  std::size_t ByteCount = 0;
  if (__builtin_mul_overflow(Count, ElementBytes, &ByteCount))
    return outOfRange(Operation, ": the size of ", Count, " elements of ",
                      ElementBytes, " bytes overflows");
  if (toCUDAAddress(Pointer) % Alignment != 0)
    return invalidArgument(Operation, ": the pointer is not aligned to ",
                           Alignment, " bytes, as its elements must be");
  if (ByteCount != 0)
    SE_TRY(withContext(Operation, Owner->checkForeignMemory(
                                      toCUDAAddress(Pointer), ByteCount)));
  return adoptMemory(D, {Pointer, nullptr, ByteCount}, Count,
                     std::move(Release));
}

} // namespace detail

namespace cuda {

using detail::asCUDA;
using detail::asCUDADevice;

Expected<CUdevice> getNativeDevice(const Device &D) {
  SE_TRY_ASSIGN(auto *Found, asCUDADevice("cuda::getNativeDevice", D));
  return Found->getContext().getDevice();
}

Expected<CUcontext> getNativeContext(const Device &D) {
  SE_TRY_ASSIGN(auto *Found, asCUDADevice("cuda::getNativeContext", D));
  return Found->getContext().getHandle();
}

Expected<CUstream> getNativeStream(const Stream &S) {
  SE_TRY_ASSIGN(auto *Found,
                asCUDA<detail::CUDAStream>("cuda::getNativeStream", "stream",
                                           detail::getPlatformStream(S)));
  return Found->getHandle();
}

Expected<CUevent> getNativeEvent(const Event &E) {
  SE_TRY_ASSIGN(auto *Found,
                asCUDA<detail::CUDAEvent>("cuda::getNativeEvent", "event",
                                          detail::exposeEvent(E)));
  return Found->getHandle();
}

Expected<CUfunction> getNativeFunction(const KernelBase &K) {
  SE_TRY_ASSIGN(auto *Found,
                asCUDA<detail::CUDAKernel>("cuda::getNativeFunction", "kernel",
                                           detail::getPlatformKernel(K)));
  return Found->getHandle();
}

Expected<Stream> adoptStream(const Device &D, CUstream Native) {
  constexpr const char *Operation = "cuda::adoptStream";
  SE_TRY_ASSIGN(auto *Owner, asCUDADevice(Operation, D));
  if (Native == CU_STREAM_PER_THREAD)
    return detail::invalidArgument(
        Operation, ": the per-thread default stream is a different stream on "
                   "each thread; adopt one made by cuStreamCreate");

  detail::CUDAContext &Context = Owner->getContext();
  CUcontext Home = nullptr;
  SE_TRY(Context.call("adopt a stream", &detail::CUDADriver::StreamGetCtx,
                      Native, &Home));
  if (Home != Context.getHandle())
    return detail::invalidArgument(
        Operation, ": the stream is not in the primary context of CUDA device ",
        Context.getOrdinal());
  return detail::adoptStream(
      D, Owner->wrapStream(Native, detail::CUDAOwnership::Borrowed));
}

Expected<Event> adoptEvent(const Device &D, CUevent Native,
                           EventOptions Options) {
  SE_TRY_ASSIGN(auto *Owner, asCUDADevice("cuda::adoptEvent", D));
  if (!Native)
    return detail::invalidArgument("cuda::adoptEvent: the event is null");
  return detail::adoptEvent(
      D,
      std::make_unique<detail::CUDAEvent>(Owner->getContext(), Native,
                                          detail::CUDAOwnership::Borrowed),
      Options);
}

} // namespace cuda
} // namespace streamexecutor
