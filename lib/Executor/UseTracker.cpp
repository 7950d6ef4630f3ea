#include "Executor/UseTracker.h"

#include <algorithm>

#include "Executor/StreamState.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Error waitFor(const StreamUses &Uses) {
  // First, because the other streams may be waiting for this callback too.
  for (const StreamUse &Use : Uses)
    SE_TRY(Use.Stream->checkCanWait(Use.Last));
  for (const StreamUse &Use : Uses)
    SE_TRY(Use.Stream->waitUntil(Use.Last));
  return Error::success();
}

bool pollAll(const StreamUses &Uses) {
  return std::all_of(Uses.begin(), Uses.end(), [](const StreamUse &Use) {
    return Use.Stream->poll(Use.Last);
  });
}

void UseTracker::noteSlowly(StreamState &Stream, Position At, AccessKind Kind) {
  std::lock_guard Lock(Mutex);
  Entry Updated{Stream.shared_from_this(), At,
                Kind == AccessKind::Write ? At : 0};
  std::erase_if(Others, [&](const Entry &Old) {
    if (Old.Stream.get() != &Stream)
      return Old.Stream->hasReached(Old.LastUse);
    Updated.LastWrite = std::max(Updated.LastWrite, Old.LastWrite);
    return true;
  });
  // An open stream may be writing the first slot without the lock.
  if (!FirstOwner || FirstOwner->isClosed())
    setFirst(std::move(Updated));
  else
    Others.push_back(std::move(Updated));
  HasOthers.store(!Others.empty(), std::memory_order_release);
}

bool UseTracker::isFreeForSlowly(const StreamState *Stream) const {
  auto IsFree = [&](const StreamState *User, Position LastUse) {
    return !User || User == Stream || User->hasReached(LastUse);
  };
  std::lock_guard Lock(Mutex);
  return IsFree(FirstOwner.get(), FirstLastUse) &&
         std::all_of(Others.begin(), Others.end(), [&](const Entry &Other) {
           return IsFree(Other.Stream.get(), Other.LastUse);
         });
}

StreamUses UseTracker::getPending(AccessKind Next) const {
  StreamUses Pending;
  auto Add = [&](const std::shared_ptr<StreamState> &Stream, Position LastUse,
                 Position LastWrite) {
    Position Last = Next == AccessKind::Write ? LastUse : LastWrite;
    if (Stream && !Stream->hasReached(Last))
      Pending.push_back({Stream, Last});
  };
  std::lock_guard Lock(Mutex);
  Add(FirstOwner, FirstLastUse, FirstLastWrite);
  for (const Entry &Other : Others)
    Add(Other.Stream, Other.LastUse, Other.LastWrite);
  return Pending;
}

UseTracker::Entry UseTracker::takeFirst() {
  return {std::move(FirstOwner), FirstLastUse, FirstLastWrite};
}

void UseTracker::setFirst(Entry First) {
  FirstOwner = std::move(First.Stream);
  FirstLastUse.store(First.LastUse, std::memory_order_relaxed);
  FirstLastWrite.store(First.LastWrite, std::memory_order_relaxed);
  FirstStream.store(FirstOwner.get(), std::memory_order_release);
}

void UseTracker::swap(UseTracker &Other) noexcept {
  Entry Mine = takeFirst();
  setFirst(Other.takeFirst());
  Other.setFirst(std::move(Mine));
  Others.swap(Other.Others);
  HasOthers = !Others.empty();
  Other.HasOthers = !Other.Others.empty();
}

void UseTracker::compact() {
  if (FirstOwner && FirstOwner->hasReached(FirstLastUse))
    setFirst({});
  if (Others.empty())
    return;
  std::erase_if(Others, [](const Entry &Other) {
    return Other.Stream->hasReached(Other.LastUse);
  });
  if (!FirstOwner && !Others.empty()) {
    setFirst(std::move(Others.back()));
    Others.pop_back();
  }
  HasOthers = !Others.empty();
}

} // namespace streamexecutor::detail
