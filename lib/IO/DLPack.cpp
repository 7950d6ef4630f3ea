#include "streamexecutor/array/DLPack.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "Array/External.h"
#include "Executor/Access.h"
#include "Executor/DeviceState.h"
#include "Executor/MemorySharing.h"
#include "IO/Deleters.h"
#include "IO/TensorLayout.h"
#include "streamexecutor/PlatformManager.h"

namespace streamexecutor {
namespace detail {
namespace {

template <typename Managed>
constexpr bool IsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

/// What an exported tensor points to, and keeps alive.
struct Export {
  Export() = default;
  Export(const Export &) = delete;
  Export &operator=(const Export &) = delete;

  template <typename Managed> static void destroy(Managed *Tensor) {
    delete static_cast<Export *>(Tensor->manager_ctx);
  }

  Error describe(const Array &A, Stream *Consumer);
  /// Whether `Tensor` still describes the array; its holder may change it.
  bool isDescribedBy(const DLTensor &Tensor) const;

  Array Elements;
  Strides Extents;
  Strides Steps;
  DLTensor Description = {};
  /// One of these is handed out.
  DLManagedTensorVersioned Versioned = {};
  DLManagedTensor Legacy = {};
};

Error Export::describe(const Array &A, Stream *Consumer) {
  Device Owner = A.getDevice();
  const MemorySharing *Sharing = MemorySharing::find(*Owner.getPlatform());
  if (!Sharing)
    return unsupported("DLPack has no device type for the platform ",
                       Owner.getPlatform()->getName());
  SE_TRY_ASSIGN(ExposedElements Place, exposeElements(A, Consumer));
  Layout View = getLayout(A);
  Elements = A;
  Extents.assign(View.Extents.begin(), View.Extents.end());
  Steps = View.Steps;
  Description.device = {Sharing->getDLPackType(),
                        static_cast<std::int32_t>(Owner.getIndex())};
  Description.ndim = static_cast<std::int32_t>(Extents.size());
  Description.dtype = toDLPackType(View.Type);
  Description.shape = Extents.data();
  Description.strides = Steps.data();
  if (A.getSize() == 0)
    return Error::success();
  // Many consumers ignore `byte_offset` where they can use addresses.
  if (Sharing->hasAddresses()) {
    Description.data =
        static_cast<std::byte *>(Place.Handle) + Place.ByteOffset;
  } else {
    Description.data = Place.Handle;
    Description.byte_offset = Place.ByteOffset;
  }
  return Error::success();
}

bool Export::isDescribedBy(const DLTensor &Tensor) const {
  Layout View = getLayout(Elements);
  auto GetFields = [](const DLTensor &T) {
    return std::tie(T.data, T.byte_offset, T.device.device_type,
                    T.device.device_id, T.dtype.code, T.dtype.bits,
                    T.dtype.lanes, T.ndim, T.shape, T.strides);
  };
  return GetFields(Tensor) == GetFields(Description) && Steps == View.Steps &&
         Shape(Extents) == View.Extents;
}

template <typename Managed>
Expected<Managed *> exportArray(const Array &A, Stream *Consumer) {
  const char *Operation = IsVersioned<Managed> ? "toDLPack" : "toLegacyDLPack";
  SE_TRY(A.getStatus());
  bool IsReadOnly = getLayout(A).IsReadOnly;
  if (IsReadOnly && !IsVersioned<Managed>)
    return invalidArgument(Operation, ": the legacy struct cannot say that the "
                                      "array is read-only; use toDLPack, or "
                                      "export a copy");
  auto Made = std::make_unique<Export>();
  SE_TRY(withContext(Operation, Made->describe(A, Consumer)));
  Export *Held = Made.release();
  if constexpr (IsVersioned<Managed>) {
    Held->Versioned = {{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                       Held,
                       Export::destroy<Managed>,
                       IsReadOnly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                       Held->Description};
    return &Held->Versioned;
  } else {
    Held->Legacy = {Held->Description, Held, Export::destroy<Managed>};
    return &Held->Legacy;
  }
}

Expected<Device> findDevice(DLDevice Wanted) {
  for (Platform *Each : PlatformManager::getPlatforms()) {
    const MemorySharing *Sharing = MemorySharing::find(*Each);
    if (!Sharing || !Sharing->canImport(Wanted.device_type))
      continue;
    if (Wanted.device_id < 0)
      return invalidArgument("the tensor's device has the index ",
                             Wanted.device_id);
    return Each->getDevice(Wanted.device_id);
  }
  return unsupported("no platform of this build has DLPack's device type ",
                     static_cast<int>(Wanted.device_type),
                     "; move the tensor to the CPU first");
}

struct BorrowedMemory {
  PlatformMemory Native;
  /// Of the element at the lowest address.
  std::int64_t ByteOffset = 0;
};

Expected<BorrowedMemory> borrowMemory(const DLTensor &Tensor,
                                      const TensorLayout &Elements,
                                      const Device &Owner) {
  if (Elements.Span == 0)
    return BorrowedMemory{};
  if (!Tensor.data)
    return invalidArgument("the tensor of shape ",
                           format(Elements.View.Extents),
                           " has a null data pointer");
  const MemorySharing &Sharing = *MemorySharing::find(*Owner.getPlatform());
  std::uint64_t Size = getByteCount(Elements.View.Type);
  std::uint64_t Base = Sharing.hasAddresses()
                           ? reinterpret_cast<std::uintptr_t>(Tensor.data)
                           : 0;
  std::uint64_t First = 0;
  std::uint64_t Lowest = 0;
  std::int64_t End = 0;
  if (__builtin_add_overflow(Base, Tensor.byte_offset, &First) ||
      __builtin_sub_overflow(First, Elements.View.Offset * Size, &Lowest) ||
      __builtin_add_overflow(Lowest, Elements.Span * Size, &End))
    return outOfRange("the byte offset ", Tensor.byte_offset,
                      " and the strides lead outside the memory");
  if (First % Size != 0)
    return invalidArgument("the ", getName(Elements.View.Type),
                           " elements are misaligned: they do not start at a "
                           "multiple of ",
                           Size, " bytes; copy the tensor first");
  BorrowedMemory Result;
  if (Sharing.hasAddresses()) {
    SE_TRY_ASSIGN(Result.Native,
                  Sharing.borrow(Owner, reinterpret_cast<void *>(Lowest),
                                 Elements.Span * Size));
  } else {
    SE_TRY_ASSIGN(Result.Native, Sharing.borrow(Owner, Tensor.data, End));
    Result.ByteOffset = static_cast<std::int64_t>(Lowest);
  }
  return Result;
}

/// The result calls `Deleter` in the end; a failure does not.
Expected<Array> importForeign(const DLTensor &Tensor, Stream *Producer,
                              std::function<void()> Deleter) {
  SE_TRY_ASSIGN(Device Owner, findDevice(Tensor.device));
  // A GPU's driver can tell whether the elements are within their allocation.
  SE_TRY_ASSIGN(TensorLayout Elements,
                TensorLayout::read(Tensor, Owner.getDescription().Kind ==
                                               DeviceKind::GPU));
  SE_TRY(Access::getState(Owner).check());
  SE_TRY_ASSIGN(BorrowedMemory Memory, borrowMemory(Tensor, Elements, Owner));

  auto IsAccepted = std::make_shared<std::atomic<bool>>(false);
  BufferRef Block = Buffer::wrap(Access::getState(Owner), Memory.Native,
                                 [IsAccepted, Deleter = std::move(Deleter)] {
                                   if (*IsAccepted)
                                     scheduleDeleter(Deleter);
                                 });
  bool IsPacked = Elements.View.isContiguous();
  SE_TRY_ASSIGN(Array Whole,
                adoptExternal(std::move(Block), Memory.ByteOffset,
                              IsPacked ? Elements.View.Extents : Elements.Span,
                              Elements.View.Type));
  SE_TRY(followProducer(Whole, Producer));
  awaitDeletersAtExit();
  *IsAccepted = true;
  return IsPacked ? Whole : makeView(Whole, std::move(Elements.View));
}

template <typename Managed> void callDeleter(Managed *Tensor) {
  if (Tensor->deleter)
    Tensor->deleter(Tensor);
}

/// Calls the deleter, now or later, unless it fails.
template <typename Managed>
Expected<Array> importElements(Managed *Tensor, Stream *Producer) {
  if constexpr (IsVersioned<Managed>)
    if (Tensor->version.major != DLPACK_MAJOR_VERSION)
      return unsupported("the tensor is of DLPack ", Tensor->version.major, ".",
                         Tensor->version.minor, ", not of version ",
                         DLPACK_MAJOR_VERSION);
  // One of the library's own comes back as the array that it was, so that both
  // handles' uses stay ordered.
  if (Tensor->deleter == Export::destroy<Managed>) {
    const auto &Own = *static_cast<Export *>(Tensor->manager_ctx);
    if (Own.isDescribedBy(Tensor->dl_tensor)) {
      Array Same = Own.Elements;
      SE_TRY(followProducer(Same, Producer));
      callDeleter(Tensor);
      return Same;
    }
  }
  return importForeign(Tensor->dl_tensor, Producer,
                       [Tensor] { callDeleter(Tensor); });
}

template <typename Managed>
Array importTensor(Managed *Tensor, Stream *Producer) {
  if (!Tensor)
    return makeFailed("fromDLPack", invalidArgument("the tensor is null"));
  bool IsReadOnly = false;
  if constexpr (IsVersioned<Managed>)
    IsReadOnly = Tensor->version.major == DLPACK_MAJOR_VERSION &&
                 (Tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY);
  Expected<Array> Result = importElements(Tensor, Producer);
  if (!Result) {
    callDeleter(Tensor);
    return makeFailed("fromDLPack", Result.takeError());
  }
  if (!IsReadOnly)
    return std::move(*Result);
  Layout View = getLayout(*Result);
  View.IsReadOnly = true;
  return makeView(std::move(*Result), std::move(View));
}

} // namespace
} // namespace detail

using namespace detail;

Array fromDLPack(DLManagedTensorVersioned *Tensor) {
  return importTensor(Tensor, nullptr);
}
Array fromDLPack(DLManagedTensorVersioned *Tensor, Stream &Producer) {
  return importTensor(Tensor, &Producer);
}
Array fromDLPack(DLManagedTensor *Tensor) {
  return importTensor(Tensor, nullptr);
}
Array fromDLPack(DLManagedTensor *Tensor, Stream &Producer) {
  return importTensor(Tensor, &Producer);
}

Expected<DLManagedTensorVersioned *> toDLPack(const Array &A) {
  return exportArray<DLManagedTensorVersioned>(A, nullptr);
}
Expected<DLManagedTensorVersioned *> toDLPack(const Array &A,
                                              Stream &Consumer) {
  return exportArray<DLManagedTensorVersioned>(A, &Consumer);
}
Expected<DLManagedTensor *> toLegacyDLPack(const Array &A) {
  return exportArray<DLManagedTensor>(A, nullptr);
}
Expected<DLManagedTensor *> toLegacyDLPack(const Array &A, Stream &Consumer) {
  return exportArray<DLManagedTensor>(A, &Consumer);
}

} // namespace streamexecutor
