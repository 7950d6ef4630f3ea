/// \file
/// Shares arrays with other libraries, without a copy. To look inside a tensor,
/// include DLPack's own `dlpack/dlpack.h`.
///
/// Another library's stream becomes a Stream through `cuda::adoptStream` or
/// `opencl::adoptQueue`. Later changes that the other library makes are not
/// seen coming: call `synchronize()` before them, and finish them before using
/// the array again.

#pragma once

#include "streamexecutor/array/Handle.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace streamexecutor {

/// \name fromDLPack
/// An array over the tensor's memory, on the tensor's device. Every use of it
/// follows the work that is now queued on `Producer`, or else on the stream
/// that would evaluate it. It is read-only if the tensor is, or if its strides
/// may give two elements one place.
///
/// Always takes ownership. The deleter runs on a library thread, once nothing
/// needs the memory and the work on it is done; if the tensor is refused, it
/// has run when this returns.
/// @{
Array fromDLPack(DLManagedTensorVersioned *Tensor);
Array fromDLPack(DLManagedTensorVersioned *Tensor, Stream &Producer);
Array fromDLPack(DLManagedTensor *Tensor);
Array fromDLPack(DLManagedTensor *Tensor, Stream &Producer);
/// @}

/// \name toDLPack
/// Evaluates `A`, and gives a tensor that keeps its storage alive until the
/// deleter is called, from any thread. `Consumer` is made to wait for the work
/// on that storage; without one, the host waits.
///
/// Work that is still queued when the deleter is called must be on a living
/// Stream, which keeps the memory from being reused.
/// @{
Expected<DLManagedTensorVersioned *> toDLPack(const Array &A);
Expected<DLManagedTensorVersioned *> toDLPack(const Array &A, Stream &Consumer);
/// The struct of DLPack before 1.0, which cannot describe a read-only array.
Expected<DLManagedTensor *> toLegacyDLPack(const Array &A);
Expected<DLManagedTensor *> toLegacyDLPack(const Array &A, Stream &Consumer);
/// @}

} // namespace streamexecutor
