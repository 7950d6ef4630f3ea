#include "Executor/Buffer.h"

#include "Executor/DeviceState.h"
#include "Executor/MemoryPool.h"
#include "Executor/Process.h"
#include "Executor/StreamState.h"

namespace streamexecutor::detail {

/// Registrations that ended inside a callback and that the driver still holds.
static std::atomic<int> LingeringRegistrations{0};

void BufferRef::retain(Buffer *B) {
  B->References.fetch_add(1, std::memory_order_relaxed);
}

void BufferRef::release(Buffer *B) {
  if (B->isUnique() ||
      B->References.fetch_sub(1, std::memory_order_acq_rel) == 1)
    B->dispose();
}

void *getHostPointer(const Buffer *B) {
  return B ? B->getHostPointer() : nullptr;
}

void endRegistration(Buffer *B) {
  if (B)
    B->endRegistration();
}

Error checkUsable(const MemoryRange &Range, std::string_view Role) {
  if (!Range.Memory)
    return invalidArgument(Role, " was moved from or never allocated");
  if (!Range.Bounds.InRange)
    return outOfRange(Role, " is a slice that is out of range of the memory "
                            "it was cut from");
  if (Range.Memory->hasEnded())
    return invalidArgument(Role, " is a slice of host memory whose "
                                 "registration has been destroyed");
  return Error::success();
}

BufferRef Buffer::wrap(DeviceState &Owner, const PlatformMemory &Native,
                       std::function<void()> Release) {
  BufferRef Result(new Buffer(Owner, Native, nullptr));
  Result->Release = std::move(Release);
  return Result;
}

Expected<BufferRef> Buffer::registerHostMemory(DeviceState &Owner, void *Start,
                                               std::size_t ByteCount) {
  // The driver would take the same address for the old, unmapped pages.
  if (LingeringRegistrations > 0 && !CallbackScope::getCurrentStream())
    waitForReleases();
  if (ByteCount)
    SE_TRY(Owner.getNative().registerHostMemory(Start, ByteCount));
  BufferRef Result = wrap(Owner, {nullptr, Start, ByteCount}, nullptr);
  Result->IsHost = Result->IsRegistration = true;
  return Result;
}

void Buffer::endRegistration() {
  if (!IsRegistration || Ended.exchange(true) || !isRunning() ||
      !Native.ByteCount)
    return;
  auto Unregister = [&Device = Owner.getNative(), Range = Native] {
    Device.unregisterHostMemory(Range.HostPointer, Range.ByteCount);
  };
  StreamUses Pending = Uses.getPending();
  for (const StreamUse &Use : Pending)
    consumeError(Use.Stream->waitUntil(Use.Last));
  if (!CallbackScope::getCurrentStream())
    return Unregister();
  ++LingeringRegistrations;
  releaseAfter(std::move(Pending), [Unregister] {
    Unregister();
    --LingeringRegistrations;
  });
}

std::byte *Buffer::getDirectPointer() const {
  return IsHost || Owner.getDescription().Kind == DeviceKind::CPU
             ? static_cast<std::byte *>(Native.HostPointer)
             : nullptr;
}

Error Buffer::prepareSlowly(StreamState *Stream, const StreamState *Blamed) {
  StreamUses Pending;
  {
    std::lock_guard Lock(InheritanceMutex);
    if (!HasInheritance)
      return Error::success();
    if (Inherited.empty()) {
      if (!Uses.isFreeFor(Stream))
        Pool->exchange(*this, Stream, Blamed);
      Inherited = Uses.getPending();
    }
    bool AllReached = true;
    for (const StreamUse &Use : Inherited) {
      if (Use.Stream->hasReached(Use.Last))
        continue;
      AllReached = false;
      if (Use.Stream.get() != Stream)
        Pending.push_back(Use);
    }
    if (AllReached) {
      HasInheritance.store(false, std::memory_order_release);
      return Error::success();
    }
    if (Pending.empty() && !FirstUser) {
      FirstUser = Stream->shared_from_this();
      PreparedFor.store(Stream, std::memory_order_release);
    }
  }
  return Stream ? Stream->orderAfter(Pending) : waitFor(Pending);
}

StreamUses Buffer::getPendingWork() {
  StreamUses Pending = Uses.getPending();
  if (isExposed())
    for (StreamUse &Use : Owner.getAllWork())
      Pending.push_back(std::move(Use));
  return Pending;
}

Error Buffer::waitUntilUnused() {
  SE_TRY(prepareFor(nullptr));
  return waitFor(getPendingWork());
}

Error Buffer::expose(StreamState *Stream) {
  SE_TRY(prepareFor(Stream));
  Exposed.store(true, std::memory_order_relaxed);
  return Error::success();
}

void Buffer::dispose() {
  if (getPhase() == ProcessPhase::Forked)
    return;
  if (!Pool) {
    if (Release)
      releaseAfter(getPendingWork(), std::move(Release));
    delete this;
    return;
  }
  if (isExposed()) {
    for (const StreamUse &Use : Owner.getAllWork())
      Uses.note(*Use.Stream, Use.Last, AccessKind::Write);
    Exposed.store(false, std::memory_order_relaxed);
  }
  Inherited.clear();
  FirstUser.reset();
  PreparedFor.store(nullptr, std::memory_order_relaxed);
  References.store(1, std::memory_order_relaxed);
  Pool->recycle(*this);
}

} // namespace streamexecutor::detail
