/// \file
/// Checks copies and reduces them to the fewest dimensions.

#include "Executor/DeviceState.h"
#include "Executor/Transfer.h"

namespace streamexecutor::detail {
namespace {

/// Merges dimensions that are contiguous on both sides.
void collapse(Transfer &Copy) {
  auto Both = [&](auto Test) {
    return Test(Copy.Source) && Test(Copy.Destination);
  };
  if (Copy.Rows == 1) {
    std::swap(Copy.Rows, Copy.Planes);
    Copy.Source.RowPitch = Copy.Source.PlanePitch;
    Copy.Destination.RowPitch = Copy.Destination.PlanePitch;
  }
  if (Copy.Planes > 1 && Both([&](const Transfer::Side &Side) {
        return Side.PlanePitch == Side.RowPitch * Copy.Rows;
      }))
    Copy.Rows *= std::exchange(Copy.Planes, 1);
  if (Copy.Planes == 1 && Both([&](const Transfer::Side &Side) {
        return Side.RowPitch == Copy.RowBytes;
      }))
    Copy.RowBytes *= std::exchange(Copy.Rows, 1);
  for (Transfer::Side *Side : {&Copy.Source, &Copy.Destination}) {
    if (Copy.Rows == 1)
      Side->RowPitch = Copy.RowBytes;
    if (Copy.Planes == 1)
      Side->PlanePitch = Side->RowPitch * Copy.Rows;
  }
}

/// Saturating arithmetic: an overflow then fails the range check.
std::size_t times(std::size_t A, std::size_t B) {
  std::size_t Product = 0;
  return __builtin_mul_overflow(A, B, &Product) ? SIZE_MAX : Product;
}
std::size_t plus(std::size_t A, std::size_t B) {
  return A > SIZE_MAX - B ? SIZE_MAX : A + B;
}

Expected<Transfer::Side> planSide(const CopyOperand &Operand,
                                  std::string_view Role,
                                  const CopyRegion &Region,
                                  CopyRegion::Pitch Pitch, std::size_t Size) {
  const SliceBounds &Bounds = Operand.Range.Bounds;
  std::size_t Row = Pitch.Row ? Pitch.Row : Region.Width;
  std::size_t Plane = Pitch.Plane ? Pitch.Plane : times(Row, Region.Height);
  if (Row < Region.Width)
    return invalidArgument(Role, " has a row pitch of ", Row,
                           ", less than the width of ", Region.Width);
  if (Pitch.Plane && (Plane % Row || Plane / Row < Region.Height))
    return invalidArgument(Role, " has a plane pitch of ", Plane,
                           ", which is not ", Region.Height,
                           " or more whole rows of ", Row);
  std::size_t Reach =
      plus(plus(times(Region.Depth - 1, Plane), times(Region.Height - 1, Row)),
           Region.Width);
  if (Reach > Bounds.Count)
    return outOfRange("copying too many elements: the copy reaches over ",
                      Reach, ", but ", Role, " has ", Bounds.Count);
  if (times(Reach, Size) == SIZE_MAX)
    return outOfRange("the byte count of ", Role, " overflows");
  if (Operand.IsOrdinary && !Operand.Ordinary)
    return invalidArgument(Role, " is a null pointer");
  return Transfer::Side{
      Operand.Range.Memory, static_cast<std::byte *>(Operand.Ordinary),
      Bounds.Offset * Size, times(Row, Size), times(Plane, Size)};
}

Error checkOwners(const DeviceState &Device, const CopyRequest &Request) {
  const Buffer *From = Request.Source.Range.Memory;
  const Buffer *To = Request.Destination.Range.Memory;
  auto IsForeign = [&](const Buffer *B) {
    return B && &B->getOwner() != &Device;
  };
  bool IsBetweenDevices = From && To && !From->isHost() && !To->isHost();
  if (IsBetweenDevices && !(IsForeign(From) && IsForeign(To)))
    return Error::success();
  if (IsForeign(From))
    return Device.makeForeignError("the source", From->getOwner());
  if (IsForeign(To))
    return Device.makeForeignError("the destination", To->getOwner());
  return Error::success();
}

} // namespace

Transfer Transfer::linear(Side Source, Side Destination,
                          std::size_t ByteCount) {
  Transfer Copy{Source, Destination, ByteCount};
  collapse(Copy);
  return Copy;
}

Transfer Transfer::packInto(Side Packed) const {
  Transfer Copy = *this;
  Packed.RowPitch = RowBytes;
  Packed.PlanePitch = RowBytes * Rows;
  Copy.Destination = Packed;
  collapse(Copy);
  return Copy;
}

Transfer Transfer::unpackFrom(Side Packed) const {
  Transfer Copy = *this;
  std::swap(Copy.Source, Copy.Destination);
  Copy = Copy.packInto(Packed);
  std::swap(Copy.Source, Copy.Destination);
  return Copy;
}

Expected<Transfer> planTransfer(const DeviceState &Device,
                                const CopyRequest &Request) {
  SE_TRY(Device.check());
  const CopyOperand &From = Request.Source;
  const CopyOperand &To = Request.Destination;
  if (!From.IsOrdinary)
    SE_TRY(checkUsable(From.Range, "the source"));
  if (!To.IsOrdinary)
    SE_TRY(checkUsable(To.Range, "the destination"));
  SE_TRY(checkOwners(Device, Request));

  std::size_t Count = From.Range.Bounds.Count;
  if (!Request.Region && Count != To.Range.Bounds.Count)
    return invalidArgument("size mismatch: the source has ", Count,
                           " elements, but the destination has ",
                           To.Range.Bounds.Count,
                           "; give a count to copy part of them");
  CopyRegion Region = Request.Region.value_or(CopyRegion{.Width = Count});
  if (!Region.Width || !Region.Height || !Region.Depth)
    return Transfer{};

  std::size_t Size = Request.ElementBytes;
  Transfer Copy{{}, {}, Region.Width * Size, Region.Height, Region.Depth};
  SE_TRY_ASSIGN(Copy.Source,
                planSide(From, "the source", Region, Region.Source, Size));
  SE_TRY_ASSIGN(Copy.Destination, planSide(To, "the destination", Region,
                                           Region.Destination, Size));
  collapse(Copy);
  return Copy;
}

} // namespace streamexecutor::detail
