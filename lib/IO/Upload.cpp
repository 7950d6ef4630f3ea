#include "IO/Upload.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "Executor/DeviceState.h"
#include "Executor/StreamState.h"
#include "Executor/Transfer.h"
#include "Support/ThreadPool.h"

namespace streamexecutor::detail {

Expected<std::byte *> prepareToFill(Buffer &Block) {
  if (!Block.getDirectPointer())
    return nullptr;
  // This may trade the block for another.
  SE_TRY(Block.prepareFor(nullptr));
  return Block.getDirectPointer();
}

Expected<BufferRef> allocateStaging(DeviceState &Owner, std::size_t ByteCount) {
  SE_TRY_ASSIGN(BufferRef Staging, Owner.getHostPool().allocate(ByteCount));
  SE_TRY(Staging->prepareFor(nullptr));
  return Staging;
}

Error sendStaging(StreamState &Stream, Buffer &Staging, Buffer &Destination,
                  std::size_t Offset, std::size_t ByteCount) {
  SE_TRY(enqueueTransfer(
      Stream, Transfer::linear({&Staging}, {&Destination, nullptr, Offset},
                               ByteCount)));
  // Leaves a checkpoint, so that a wait for this copy includes no later one.
  Stream.poll(Stream.getSubmitted());
  return Stream.getStatus(/*Seen=*/true);
}

Expected<Array> uploadPieces(StreamState &Stream, const Shape &Extents,
                             DType Type, bool IsParallel, PieceReader Read) {
  // A piece stays in the cache until it is sent, and hides the driver's cost.
  constexpr std::size_t PieceBytes = std::size_t{2} << 20;
  constexpr std::size_t MaxThreads = 12;
  DeviceState &Owner = Stream.getOwner();
  std::size_t ByteCount = countElements(Extents) * getByteCount(Type);
  SE_TRY_ASSIGN(BufferRef Block,
                Owner.getDevicePool().allocate(ByteCount, &Stream));
  SE_TRY_ASSIGN(std::byte * Direct, prepareToFill(*Block));

  auto UploadPiece = [&](std::size_t Offset) -> Error {
    std::size_t Length = std::min(PieceBytes, ByteCount - Offset);
    if (Direct)
      return Read(Offset, {Direct + Offset, Length});
    SE_TRY_ASSIGN(BufferRef Staging,
                  allocateStaging(Owner, std::bit_ceil(Length)));
    SE_TRY(Read(Offset, {Staging->getDirectPointer(), Length}));
    return sendStaging(Stream, *Staging, *Block, Offset, Length);
  };
  std::mutex Mutex;
  Error Failure;
  // Each thread takes the next piece, so a disk is read from start to end.
  std::size_t Next = 0;
  parallelFor((ByteCount + PieceBytes - 1) / PieceBytes,
              IsParallel && !CallbackScope::getCurrentStream() ? MaxThreads : 1,
              [&](std::size_t Begin, std::size_t End) {
                std::unique_lock Lock(Mutex);
                for (; Begin < End && !Failure; ++Begin) {
                  std::size_t Offset = std::exchange(Next, Next + PieceBytes);
                  Lock.unlock();
                  Error Result = UploadPiece(Offset);
                  Lock.lock();
                  if (!Failure)
                    Failure = std::move(Result);
                }
              });
  SE_TRY(Failure);
  return adoptBlock(std::move(Block), Extents, Type);
}

} // namespace streamexecutor::detail
