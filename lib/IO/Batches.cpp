#include "streamexecutor/array/Batches.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <optional>

#include "Array/Arguments.h"
#include "Executor/Access.h"
#include "Executor/DeviceState.h"
#include "Executor/StreamState.h"
#include "IO/Upload.h"
#include "Support/ThreadPool.h"

namespace streamexecutor {
namespace detail {

/// Absent after the last one.
using MaybeBatch = Expected<std::optional<Array>>;

/// Stays one batch ahead of the loop. The pools bound the memory: once enough
/// of their blocks are tied up in queued work, they wait for the oldest.
class BatchQueue final : BlockingTask {
public:
  using Producer = std::function<MaybeBatch(StreamState &)>;

  /// With `InBackground`, another thread runs `Produce`.
  static Batches start(Expected<Producer> Produce, bool InBackground) {
    auto Made = std::make_unique<BatchQueue>();
    Made->InBackground = InBackground;
    Made->Failure = Made->open(std::move(Produce));
    return Batches(std::move(Made));
  }

  ~BatchQueue() {
    // Taken out, or the other thread might be the one to free it, later.
    if (Ahead.valid() && getPhase() != ProcessPhase::Forked)
      std::ignore = Ahead.get();
  }

  std::optional<Array> take() {
    if (HasFailed)
      return std::nullopt;
    MaybeBatch Next = fetch();
    HasFailed = !Next;
    return Next ? std::move(*Next) : makeFailed("batches", Next.takeError());
  }

private:
  Error open(Expected<Producer> Source) {
    SE_TRY_ASSIGN(Produce, std::move(Source));
    SE_TRY_ASSIGN(DeviceState * Owner, findArrayDevice());
    SE_TRY_ASSIGN(Uploads, Access::makeDevice(*Owner).createStream());
    return Error::success();
  }

  MaybeBatch fetch() {
    SE_TRY(Failure);
    SE_TRY(checkRunning());
    if (!Ahead.valid())
      prefetch();
    MaybeBatch Next = Ahead.get();
    if (Next && *Next)
      prefetch();
    return Next;
  }

  void prefetch() {
    Promise = {};
    Ahead = Promise.get_future();
    if (InBackground)
      startBlockingTask(*this);
    else
      run();
  }

  void run() override {
    // This object may be gone as soon as the value is set.
    std::promise<MaybeBatch> Own = std::move(Promise);
    Own.set_value(Produce(*Access::getState(*Uploads)));
  }

  Producer Produce;
  bool InBackground = false;
  std::optional<Stream> Uploads;
  /// Why the queue could not be opened.
  Error Failure;
  bool HasFailed = false;
  std::promise<MaybeBatch> Promise;
  std::future<MaybeBatch> Ahead;
};

namespace {

Shape replaceRows(const Shape &Extents, std::int64_t Rows) {
  Shape Result = Rows;
  for (std::size_t Axis = 1; Axis < Extents.size(); ++Axis)
    Result.push_back(Extents[Axis]);
  return Result;
}

struct RangeProducer {
  MaybeBatch operator()(StreamState &Stream) {
    std::int64_t Rows = std::min(BatchSize, Extents[0] - RowsDone);
    if (Rows == 0)
      return std::nullopt;
    const std::byte *First =
        Elements + (std::exchange(RowsDone, RowsDone + Rows) * getRowBytes());
    SE_TRY_ASSIGN(
        Array Batch,
        uploadPieces(Stream, replaceRows(Extents, Rows), Type,
                     /*IsParallel=*/true,
                     [&](std::size_t Offset, std::span<std::byte> Piece) {
                       std::memcpy(Piece.data(), First + Offset, Piece.size());
                       return Error::success();
                     }));
    return Batch;
  }

  std::size_t getRowBytes() const {
    return countElements(replaceRows(Extents, 1)) * getByteCount(Type);
  }

  std::shared_ptr<const void> Owner;
  const std::byte *Elements;
  Shape Extents;
  DType Type;
  std::int64_t BatchSize;
  std::int64_t RowsDone = 0;
};

struct FillProducer {
  MaybeBatch operator()(StreamState &Stream) const {
    DeviceState &Owner = Stream.getOwner();
    std::size_t Size = getByteCount(Type);
    std::size_t Room = countElements(Largest);
    // First, so that running out of memory loses none of the user's data.
    SE_TRY_ASSIGN(BufferRef Block,
                  Owner.getDevicePool().allocate(Room * Size, &Stream));
    SE_TRY_ASSIGN(std::byte * Start, prepareToFill(*Block));
    BufferRef Staging;
    if (!Start) {
      SE_TRY_ASSIGN(Staging, allocateStaging(Owner, Room * Size));
      Start = Staging->getDirectPointer();
    }
    SE_TRY_ASSIGN(std::size_t Count, callFill(Start, Room));
    if (Count == 0)
      return std::nullopt;
    std::size_t RowSize = Room / Largest[0];
    if (Count > Room || Count % RowSize != 0)
      return invalidArgument("the callback gave ", Count, " elements; shape ",
                             format(Largest), " takes a multiple of ", RowSize,
                             " up to ", Room);
    if (Staging)
      SE_TRY(sendStaging(Stream, *Staging, *Block, 0, Count * Size));
    SE_TRY_ASSIGN(Array Batch,
                  adoptBlock(std::move(Block),
                             replaceRows(Largest, Count / RowSize), Type));
    return Batch;
  }

  Expected<std::size_t> callFill(void *Start, std::size_t Room) const {
    try {
      return Fill(Start, Room);
    } catch (...) {
      return describeCurrentException("the callback");
    }
  }

  Shape Largest;
  DType Type;
  BatchFiller Fill;
};

} // namespace

Batches makeBatches(std::shared_ptr<const void> Owner, const void *Elements,
                    std::size_t Count, DType Type, const Shape &Extents,
                    std::int64_t BatchSize) {
  // Below this, copying takes less time than waking a thread.
  constexpr std::size_t BackgroundBytes = 256 << 10;
  Expected<Shape> Fitted = fitShape(Extents, toInt64(Count), Type);
  if (!Fitted)
    return BatchQueue::start(Fitted.takeError(), false);
  if (Fitted->empty() || BatchSize < 1)
    return BatchQueue::start(invalidArgument("cannot cut shape ",
                                             format(*Fitted),
                                             " into batches of ", BatchSize),
                             false);
  RangeProducer Source{std::move(Owner),
                       static_cast<const std::byte *>(Elements), *Fitted, Type,
                       std::min(BatchSize, (*Fitted)[0])};
  bool IsLarge = Source.BatchSize * Source.getRowBytes() >= BackgroundBytes;
  return BatchQueue::start(BatchQueue::Producer(std::move(Source)), IsLarge);
}

Batches makeBatches(const Shape &Largest, DType Type, BatchFiller Fill) {
  Error Refusal = checkShape(Largest, Type);
  if (!Refusal && (Largest.empty() || countElements(Largest) == 0))
    Refusal = invalidArgument("shape ", format(Largest),
                              " has no rows of elements to fill");
  if (Refusal)
    return BatchQueue::start(Refusal, false);
  return BatchQueue::start(
      BatchQueue::Producer(FillProducer{Largest, Type, std::move(Fill)}),
      false);
}

} // namespace detail

Batches::Batches(std::unique_ptr<detail::BatchQueue> Queue)
    : Queue(std::move(Queue)) {}
Batches::Batches(Batches &&) noexcept = default;
Batches &Batches::operator=(Batches &&) noexcept = default;
Batches::~Batches() = default;

void Batches::advance() {
  // Dropped first, so that its memory can serve the batch after the next.
  Current = {};
  if (std::optional<Array> Next = Queue ? Queue->take() : std::nullopt)
    Current = std::move(*Next);
  else
    Queue.reset();
}

} // namespace streamexecutor
