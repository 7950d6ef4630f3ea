#include "cuda/CUDACopy.h"

#include <algorithm>

#include "Support/Errors.h"

namespace streamexecutor::detail {
namespace {

constexpr const char *Action = "copy memory";

CUdeviceptr getAddress(const CopyCommand::Side &Side) {
  return toCUDAAddress(Side.Base) + Side.Offset;
}

/// Fills the fields that CUDA_MEMCPY2D and CUDA_MEMCPY3D share.
template <typename Descriptor> Descriptor describeRows(const CopyCommand &Box) {
  Descriptor Copy = {};
  Copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
  Copy.srcDevice = getAddress(Box.Source);
  Copy.srcPitch = Box.Source.RowPitch;
  Copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  Copy.dstDevice = getAddress(Box.Destination);
  Copy.dstPitch = Box.Destination.RowPitch;
  Copy.WidthInBytes = Box.RowBytes;
  Copy.Height = Box.Rows;
  return Copy;
}

} // namespace

std::size_t CUDACopier::getUnbrokenBytes(const CopyCommand::Side &Side,
                                         std::size_t ByteCount) const {
  return Side.IsHost ? Registry.getUnbrokenBytes(getAddress(Side), ByteCount)
                     : ByteCount;
}

bool CUDACopier::fitsOneCall(const CopyCommand &Box) const {
  auto Fits = [&](const CopyCommand::Side &Side) {
    std::size_t Span = (Box.Planes - 1) * Side.PlanePitch +
                       (Box.Rows - 1) * Side.RowPitch + Box.RowBytes;
    return (Box.Planes > 1 ? Side.PlanePitch : Side.RowPitch) <= MaxPitch &&
           getUnbrokenBytes(Side, Span) == Span;
  };
  return Fits(Box.Source) && Fits(Box.Destination);
}

Error CUDACopier::copyRow(CUstream Stream, CopyCommand Row) const {
  while (Row.RowBytes != 0) {
    std::size_t Bytes =
        std::min(getUnbrokenBytes(Row.Source, Row.RowBytes),
                 getUnbrokenBytes(Row.Destination, Row.RowBytes));
    SE_TRY(Context.call(Action, &CUDADriver::MemcpyAsync,
                        getAddress(Row.Destination), getAddress(Row.Source),
                        Bytes, Stream));
    Row.Source.Offset += Bytes;
    Row.Destination.Offset += Bytes;
    Row.RowBytes -= Bytes;
  }
  return Error::success();
}

Error CUDACopier::copyPlane(CUstream Stream, CopyCommand Plane) const {
  if (Plane.Rows > 1 && fitsOneCall(Plane)) {
    auto Copy = describeRows<CUDA_MEMCPY2D>(Plane);
    return Context.call(Action, &CUDADriver::Memcpy2DAsync, &Copy, Stream);
  }
  for (std::size_t I = 0; I < Plane.Rows; ++I) {
    SE_TRY(copyRow(Stream, Plane));
    Plane.Source.Offset += Plane.Source.RowPitch;
    Plane.Destination.Offset += Plane.Destination.RowPitch;
  }
  return Error::success();
}

Error CUDACopier::copyPlanes(CUstream Stream, CopyCommand Box) const {
  if (fitsOneCall(Box)) {
    auto Copy = describeRows<CUDA_MEMCPY3D>(Box);
    Copy.srcHeight = Box.Source.PlanePitch / Box.Source.RowPitch;
    Copy.dstHeight = Box.Destination.PlanePitch / Box.Destination.RowPitch;
    Copy.Depth = Box.Planes;
    return Context.call(Action, &CUDADriver::Memcpy3DAsync, &Copy, Stream);
  }
  std::size_t Planes = std::exchange(Box.Planes, 1);
  for (std::size_t I = 0; I < Planes; ++I) {
    SE_TRY(copyPlane(Stream, Box));
    Box.Source.Offset += Box.Source.PlanePitch;
    Box.Destination.Offset += Box.Destination.PlanePitch;
  }
  return Error::success();
}

Error CUDACopier::enqueue(CUstream Stream, const CopyCommand &Box) const {
  return Box.Planes == 1 ? copyPlane(Stream, Box) : copyPlanes(Stream, Box);
}

} // namespace streamexecutor::detail
