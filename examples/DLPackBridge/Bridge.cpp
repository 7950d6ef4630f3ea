/// \file
/// A small library that works on other libraries' tensors, for bridge.py. It
/// runs on a stream of its own. A function that fails gives null or 0.

#include <cstdint>
#include <map>
#include <string>

#include "streamexecutor/Array.h"
#ifdef SE_WITH_CUDA
#include "streamexecutor/platforms/cuda/CUDAInterop.h"
#endif

namespace se = streamexecutor;

namespace {

thread_local std::string LatestError;

template <typename T> T report(se::Expected<T> Result) {
  LatestError = Result.takeError().getMessage();
  return Result ? *Result : T();
}

se::Array *keep(se::Array A) {
  LatestError = A.getStatus().getMessage();
  return A.isOK() ? new se::Array(std::move(A)) : nullptr;
}

#ifdef SE_WITH_CUDA
/// Never dropped: while a stream lives, exported memory waits for its work
/// before it is reused.
se::Expected<se::Stream *> findStream(const se::Device &Owner, void *Handle) {
  static auto &Adopted = *new std::map<void *, se::Stream>;
  if (!Adopted.contains(Handle)) {
    auto Made = se::cuda::adoptStream(Owner, static_cast<CUstream>(Handle));
    if (!Made)
      return Made.takeError();
    Adopted.emplace(Handle, std::move(*Made));
  }
  return &Adopted.at(Handle);
}

se::Expected<void *> getOwnStream() {
  auto Handle = se::cuda::getNativeStream(se::getCurrentStream());
  return Handle ? se::Expected<void *>(*Handle) : Handle.takeError();
}
#else
se::Expected<se::Stream *> findStream(const se::Device &, void *) {
  return se::make_error("this build has no CUDA");
}
se::Expected<void *> getOwnStream() {
  return se::make_error("this build has no CUDA");
}
#endif

} // namespace

extern "C" {

const char *getError() { return LatestError.c_str(); }

/// The CUDA stream that a producer has to make its tensor ready for.
void *getStream() { return report(getOwnStream()); }

se::Array *importTensor(DLManagedTensorVersioned *Tensor) {
  return keep(se::fromDLPack(Tensor));
}
se::Array *importLegacyTensor(DLManagedTensor *Tensor) {
  return keep(se::fromDLPack(Tensor));
}

/// `Consumer` is a CUDA stream, or null to wait until the elements are ready.
void *exportTensor(const se::Array *A, void *Consumer, bool IsVersioned) {
  auto Export = [&](auto &...Waiter) -> void * {
    if (IsVersioned)
      return report(se::toDLPack(*A, Waiter...));
    return report(se::toLegacyDLPack(*A, Waiter...));
  };
  if (!Consumer)
    return Export();
  se::Stream *Waiter = report(findStream(A->getDevice(), Consumer));
  return Waiter ? Export(*Waiter) : nullptr;
}

/// Adds 1 to each element, with one kernel each time.
bool countUp(const se::Array *A, int Times) {
  for (int I = 0; I < Times; ++I)
    *A += 1;
  LatestError = A->takeError().getMessage();
  return LatestError.empty();
}

se::Array *sumRows(const se::Array *A) { return keep(se::sum(*A, -1)); }

void release(se::Array *A) { delete A; }

} // extern "C"
