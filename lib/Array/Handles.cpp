#include "Array/Handles.h"

#include "Array/Context.h"
#include "Executor/Access.h"
#include "streamexecutor/array/Evaluation.h"

namespace streamexecutor {

using namespace detail;

Array::Array(const Array &Other) : Base(Other.Base), View(Other.View) {
  if (Base)
    Base->Handles.fetch_add(1, std::memory_order_relaxed);
  SharedLayout::retain(View);
}

void Array::release() {
  SharedLayout::release(View);
  ArrayContext *Context = Base->Context;
  if (!Context) {
    if (Base->Handles.fetch_sub(1, std::memory_order_acq_rel) == 1)
      delete Base;
    return;
  }
  for (int Count = Base->Handles.load(std::memory_order_relaxed); Count > 1;)
    if (Base->Handles.compare_exchange_weak(Count, Count - 1,
                                            std::memory_order_acq_rel))
      return;
  if (getPhase() == ProcessPhase::Forked)
    return;
  auto Drop = [Context, Last = Base] {
    std::lock_guard Lock(Context->Mutex);
    Context->dropHandle(*Last);
  };
  if (!CallbackScope::getCurrentStream())
    return Drop();
  // The lock's holder may be waiting for room behind this very callback.
  if (std::unique_lock Lock(Context->Mutex, std::try_to_lock); Lock)
    Context->dropHandle(*Base);
  else
    releaseAfter({}, Drop);
}

Shape Array::getShape() const { return peekShape(*this); }

std::int64_t Array::getRank() const {
  return static_cast<std::int64_t>(peekShape(*this).size());
}

std::int64_t Array::getSize() const {
  if (!Base || !Base->Context)
    return 0;
  return View ? countElements(View->Extents) : Base->Size;
}

DType Array::getDType() const {
  if (View)
    return View->Type;
  return Base ? Base->Type : DType::Float32;
}

Device Array::getDevice() const {
  return Base && Base->Context ? Access::makeDevice(Base->Context->Owner)
                               : getCurrentDevice();
}

Error Array::getStatus() const {
  if (!Base)
    return invalidArgument("the array was moved from or default-constructed");
  if (!Base->HasFailure.load(std::memory_order_acquire) &&
      !Base->HasChecks.load(std::memory_order_acquire))
    return Error::success();
  if (!Base->Context || getPhase() == ProcessPhase::Forked)
    return Base->Failure;
  std::lock_guard Lock(Base->Context->Mutex);
  return Base->Failure ? Base->Failure : Base->Checks.findFailure();
}

Error Array::takeError() const {
  if (!Base || !Base->Context || getPhase() == ProcessPhase::Forked)
    return getStatus();
  GraphLock Graph(*Base->Context);
  if (Base->WriteId)
    SE_TRY(CheckLedger::settle(Graph, Base->Checks));
  Error Found = Base->Checks.findFailure();
  Base->setChecks(Base->Checks.withoutRefusals(Base->WriteId));
  Base->HasFailure.store(false, std::memory_order_release);
  return Base->Failure ? std::exchange(Base->Failure, Error::success()) : Found;
}

namespace detail {

Array makeFailed(Error Failure) {
  auto *Made = new Node(Node::Kind::Failed, nullptr, {}, DType::Float32);
  Made->Failure = std::move(Failure);
  Made->HasFailure = true;
  return adopt(Made);
}

Array makeFailed(std::string_view Operation, const Error &Failure) {
  return makeFailed(withContext(Operation, Failure));
}

Array makeFailedView(Array Of, Error Failure) {
  Array Made = makeFailed(std::move(Failure));
  const Node *Base = ArrayAccess::getBase(Of);
  ArrayAccess::getBase(Made)->Origin =
      Base && !Base->Context ? Array(Base->Origin) : std::move(Of);
  return Made;
}

const Shape &peekShape(const Array &A) {
  static const auto *NoAxes = new Shape;
  if (const SharedLayout *View = ArrayAccess::getView(A))
    return View->Extents;
  const Node *Base = ArrayAccess::getBase(A);
  return Base ? Base->Extents : *NoAxes;
}

Layout getLayout(const Array &A) {
  if (const SharedLayout *View = ArrayAccess::getView(A))
    return *static_cast<const Layout *>(View);
  return Layout::packed(peekShape(A), A.getDType());
}

Array makeView(Array Of, Layout View) {
  const Node *Base = ArrayAccess::getBase(Of);
  if (Base && Base->Context)
    SharedLayout::release(std::exchange(ArrayAccess::getView(Of),
                                        SharedLayout::create(std::move(View))));
  return Of;
}

} // namespace detail
} // namespace streamexecutor
