/// \file
/// The launch path. On success it allocates nothing and formats nothing.

#include "Executor/DeviceState.h"
#include "Executor/KernelState.h"
#include "Executor/StreamState.h"

namespace streamexecutor::detail {
namespace {

using Passing = KernelParameter::Passing;

template <typename Tag>
bool fits(const Dimensions<Tag> &Asked, const Dimensions<Tag> &Most) {
  return Asked.X >= 1 && Asked.Y >= 1 && Asked.Z >= 1 && Asked.X <= Most.X &&
         Asked.Y <= Most.Y && Asked.Z <= Most.Z;
}

template <typename Tag> std::string format(const Dimensions<Tag> &Size) {
  return concat("(", Size.X, ", ", Size.Y, ", ", Size.Z, ")");
}

template <typename Tag>
Error makeDimensionError(std::string_view What, const Dimensions<Tag> &Asked,
                         const Dimensions<Tag> &Most) {
  return invalidArgument(What, " dimensions ", format(Asked),
                         " are not between (1, 1, 1) and the device's maximum ",
                         format(Most));
}

} // namespace

Error KernelState::checkDimensions(const BlockDimensions &Block,
                                   const GridDimensions &Grid) const {
  const DeviceDescription &Limits = Owner.getDescription();
  if (!fits(Block, Limits.MaxBlockDimensions)) [[unlikely]]
    return makeDimensionError("block", Block, Limits.MaxBlockDimensions);
  if (!fits(Grid, Limits.MaxGridDimensions)) [[unlikely]]
    return makeDimensionError("grid", Grid, Limits.MaxGridDimensions);
  std::int64_t Most = Attributes.MaxThreadsPerBlock
                          ? Attributes.MaxThreadsPerBlock
                          : Limits.MaxThreadsPerBlock;
  std::int64_t Threads = 0;
  if (__builtin_mul_overflow(Block.X, Block.Y, &Threads) ||
      __builtin_mul_overflow(Threads, Block.Z, &Threads) || Threads > Most)
      [[unlikely]]
    return invalidArgument("block dimensions ", format(Block),
                           " give more threads than the ", Most,
                           " that this kernel allows");
  return Error::success();
}

Error KernelState::explainBadMemory(std::size_t Index,
                                    const MemoryRange &Range) const {
  std::string Role = concat("argument ", Index + 1);
  SE_TRY(checkUsable(Range, Role));
  if (&Range.Memory->getOwner() != &Owner)
    return Owner.makeForeignError(Role, Range.Memory->getOwner());
  return invalidArgument(Role, " is a slice at byte ",
                         Range.Bounds.Offset * Signature[Index].ByteCount,
                         ", but the device's base alignment for slices passed "
                         "to kernels is ",
                         Owner.getDescription().SliceAlignmentBytes, " bytes");
}

Error KernelState::resolveArguments(StreamState &Stream,
                                    const LaunchArgument *Arguments,
                                    KernelArgument *Resolved) const {
  std::size_t SharedLeft = Attributes.MaxDynamicSharedBytes;
  for (std::size_t I = 0; I < Signature.size(); ++I) {
    std::size_t Size = Signature[I].ByteCount;
    const auto &[Memory, Bounds] = Arguments[I].Range;
    switch (Signature[I].Kind) {
    case Passing::Value:
      Resolved[I] = {Arguments[I].Value, 0, Size};
      break;
    case Passing::SharedMemory:
      if (Bounds.Count > SharedLeft / Size) [[unlikely]]
        return invalidArgument("argument ", I + 1, " (", Bounds.Count,
                               " elements of ", Size,
                               " bytes) takes shared memory past the ",
                               Attributes.MaxDynamicSharedBytes,
                               " bytes that this kernel may use");
      SharedLeft -= Bounds.Count * Size;
      Resolved[I] = {nullptr, 0, Bounds.Count * Size};
      break;
    case Passing::GlobalMemory: {
      std::size_t Offset = Bounds.Count ? Bounds.Offset * Size : 0;
      if (!Memory || !Bounds.InRange || &Memory->getOwner() != &Owner ||
          (Offset && Offset % Owner.getDescription().SliceAlignmentBytes))
          [[unlikely]]
        return explainBadMemory(I, Arguments[I].Range);
      SE_TRY(Memory->prepareFor(&Stream));
      Resolved[I] = {Memory->getHandle(), Offset, Bounds.Count * Size};
      break;
    }
    }
  }
  return Error::success();
}

Error KernelState::launch(StreamState &Stream, const BlockDimensions &Block,
                          const GridDimensions &Grid,
                          const LaunchArgument *Arguments,
                          KernelArgument *Resolved) {
  if (&Stream.getOwner() != &Owner) [[unlikely]]
    return Stream.getOwner().makeForeignError("the kernel", Owner);
  SE_TRY(checkDimensions(Block, Grid));
  SE_TRY(resolveArguments(Stream, Arguments, Resolved));
  return Stream.enqueue([&](PlatformStream &Queue, Position At) -> Error {
    SE_TRY(Queue.launch(*Native, Block, Grid, {Resolved, Signature.size()}));
    Uses.note(Stream, At, AccessKind::Read);
    for (std::size_t I = 0; I < Signature.size(); ++I)
      if (Signature[I].Kind == Passing::GlobalMemory)
        Arguments[I].Range.Memory->getUses().note(
            Stream, At,
            Signature[I].IsReadOnly ? AccessKind::Read : AccessKind::Write);
    Owner.KernelLaunches.fetch_add(1, std::memory_order_relaxed);
    return Error::success();
  });
}

} // namespace streamexecutor::detail
