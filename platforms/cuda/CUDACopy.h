/// \file
/// Turns a box of bytes into copies that the driver accepts.

#pragma once

#include <cstddef>

#include "cuda/CUDAContext.h"
#include "cuda/CUDAHostRegistry.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Uses one driver call if it can; else one for each plane; else one for each
/// row. Addresses are unified, so either side may be on a peer.
class CUDACopier {
public:
  CUDACopier(CUDAContext &Context, CUDAHostRegistry &Registry,
             std::size_t MaxPitch)
      : Context(Context), Registry(Registry), MaxPitch(MaxPitch) {}

  Error enqueue(CUstream Stream, const CopyCommand &Box) const;

private:
  Error copyRow(CUstream Stream, CopyCommand Row) const;
  Error copyPlane(CUstream Stream, CopyCommand Plane) const;
  Error copyPlanes(CUstream Stream, CopyCommand Box) const;

  bool fitsOneCall(const CopyCommand &Box) const;
  std::size_t getUnbrokenBytes(const CopyCommand::Side &Side,
                               std::size_t ByteCount) const;

  CUDAContext &Context;
  CUDAHostRegistry &Registry;
  std::size_t MaxPitch;
};

} // namespace streamexecutor::detail
