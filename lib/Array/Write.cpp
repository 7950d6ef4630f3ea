#include "Array/Write.h"

#include "Array/Evaluator.h"
#include "Array/Handles.h"
#include "absl/cleanup/cleanup.h"

namespace streamexecutor::detail {
namespace {

using NodeList = absl::InlinedVector<Node *, 8>;

/// The first named node on each path that leads away from `Storage`.
NodeList findNamedReaders(ArrayContext &Context, const Node &Storage) {
  NodeList Readers;
  for (Node *N = Storage.Users ? Context.Oldest : nullptr; N; N = N->Newer) {
    bool Reads = false;
    for (const Edge &Operand : N->getOperands())
      Reads |= Operand.Base == &Storage ||
               (Operand.Base && Operand.Base->hasOperands() &&
                Operand.Base->Note.IsMarked);
    bool IsWanted = (N->isNamed() || N->Pins) && !N->IsTraced;
    N->Note = {.IsMarked = Reads && !IsWanted};
    if (Reads && IsWanted)
      Readers.push_back(N);
  }
  return Readers;
}

/// Stores a copy of what `Source` reads, and gives it with one user.
Expected<Node *> storeCopy(GraphLock &Graph, const Edge &Source,
                           const Shape &Extents) {
  ArrayContext &Context = Graph.Context;
  auto *Copy = new Node(Node::Kind::Apply, &Context, Extents, Source.Type);
  Copy->Op = static_cast<std::uint8_t>(ScalarOp::Cast);
  Copy->Edges[Copy->OperandCount++] = Source;
  SharedLayout::retain(Source.View);
  ++Source.Base->Users;
  Copy->Handles = 0;
  Copy->Users = 1;
  Context.addPending(*Copy);
  Error Failure = evaluate(Graph, *Copy);
  if (!Failure)
    return Copy;
  Edge Unused{Copy, nullptr, Source.Type, {}};
  Context.detach(Unused);
  return Failure;
}

Error releaseReaders(GraphLock &Graph, Node &Storage) {
  ArrayContext &Context = Graph.Context;
  NodeList Readers = findNamedReaders(Context, Storage);
  std::int64_t Spare = Storage.getByteCount();
  for (const Node *Reader : Readers)
    Spare -= Spare < 0 ? 0 : Reader->getByteCount();
  if (Spare >= 0)
    return evaluate(Graph, {Readers.data(), Readers.size()});

  SE_TRY_ASSIGN(
      Node * Snapshot,
      storeCopy(Graph, {&Storage, nullptr, Storage.Type, {}}, Storage.Extents));
  for (Node *N = Context.Oldest; N; N = N->Newer) {
    for (Edge &Operand : N->getOperands()) {
      if (Operand.Base == &Storage) {
        Operand.Base = Snapshot;
        --Storage.Users;
        ++Snapshot->Users;
      }
    }
  }
  --Snapshot->Users;
  Context.collect(*Snapshot);
  return Error::success();
}

/// The same for each external storage that is read and that `Matches`.
Error releaseExternal(GraphLock &Graph,
                      absl::FunctionRef<bool(const Node &)> Matches) {
  NodeList Found;
  for (Node *N = Graph.Context.Oldest; N; N = N->Newer) {
    for (const Edge &Operand : N->getOperands()) {
      Node *Base = Operand.Base;
      if (Base && Base->IsExternal && Matches(*Base) &&
          std::find(Found.begin(), Found.end(), Base) == Found.end()) {
        ++Base->Pins;
        Found.push_back(Base);
      }
    }
  }
  Error Failure;
  for (Node *Each : Found) {
    if (!Failure)
      Failure = releaseReaders(Graph, *Each);
    --Each->Pins;
    Graph.Context.collect(*Each);
  }
  return Failure;
}

/// NumPy lets a source have extra leading axes, if their extents are 1.
Expected<Layout> stretchSource(const Array &Source, const Shape &Target) {
  Layout Own = getLayout(Source);
  Layout Trimmed{{}, {}, Own.Offset, Own.Type};
  for (std::size_t Axis = 0; Axis < Own.Extents.size(); ++Axis) {
    if (Own.Extents[Axis] != 1 || Axis + Target.size() >= Own.Extents.size()) {
      Trimmed.Extents.push_back(Own.Extents[Axis]);
      Trimmed.Steps.push_back(Own.Steps[Axis]);
    }
  }
  if (std::optional<Layout> Stretched = Trimmed.broadcastTo(Target))
    return std::move(*Stretched);
  return invalidArgument("cannot write shape ", format(Own.Extents),
                         " into shape ", format(Target));
}

Error enqueueWrite(const Array &Destination, Input Source) {
  Node &Storage = *ArrayAccess::getBase(Destination);
  ArrayContext &Context = *Storage.Context;
  Layout View = getLayout(Destination);
  if (View.IsReadOnly)
    return invalidArgument("the destination is a read-only view");
  const SharedLayout *Stretched = nullptr;
  if (!Source.IsConstant) {
    ArrayContext &Other = *ArrayAccess::getBase(Source.Value)->Context;
    if (&Other != &Context)
      return makeMixedDevicesError(Context.Owner, Other.Owner);
    if (ArrayAccess::getBase(Source.Value)->IsTraced)
      return invalidArgument("the arguments of a reduction's operation have no "
                             "value to write");
    if (peekShape(Source.Value) != View.Extents) {
      SE_TRY_ASSIGN(Layout Own, stretchSource(Source.Value, View.Extents));
      Stretched = SharedLayout::create(std::move(Own));
    }
  }

  GraphLock Graph(Context);
  Edge Operand{nullptr, nullptr, View.Type, Source.Bits};
  if (!Source.IsConstant)
    Context.attach(Operand, std::move(Source.Value), Stretched);
  absl::Cleanup Release = [&] { Context.detach(Operand); };
  if (countElements(View.Extents) == 0)
    return Error::success();
  SE_TRY(prepareToWrite(Graph, Storage));
  while (true) {
    SE_TRY_ASSIGN(bool IsDone, tryWrite(Graph, {Storage, View, Operand}));
    if (IsDone)
      return Error::success();
    SE_TRY_ASSIGN(Node * Temporary, storeCopy(Graph, Operand, View.Extents));
    Context.detach(Operand);
    Operand.Base = Temporary;
  }
}

} // namespace

Error prepareToWrite(GraphLock &Graph, Node &Storage) {
  SE_TRY(evaluate(Graph, Storage));
  if (!Storage.IsExternal)
    return releaseReaders(Graph, Storage);
  return releaseExternal(Graph, [&](const Node &Other) {
    return Other.Memory.get() == Storage.Memory.get();
  });
}

Error settleExternalReaders(GraphLock &Graph) {
  return releaseExternal(Graph, [](const Node &) { return true; });
}

void write(std::string_view Operation, const Array &Destination, Input Source) {
  Error Refusal = checkOperand(Destination);
  if (!Refusal && !Source.IsConstant)
    Refusal = checkOperand(Source.Value);
  if (!Refusal)
    Refusal =
        withContext(Operation, enqueueWrite(Destination, std::move(Source)));
  if (Refusal)
    refuseWrite(Destination, Refusal);
}

void refuseWrite(const Array &Destination, const Error &Reason) {
  Node *Storage = ArrayAccess::getBase(Destination);
  if (Storage && !Storage->Context)
    Storage = ArrayAccess::getBase(Storage->Origin);
  if (!Storage || getPhase() == ProcessPhase::Forked)
    return;
  std::lock_guard Lock(Storage->Context->Mutex);
  if (!Storage->Failure)
    Storage->Failure = Reason;
  Storage->HasFailure.store(true, std::memory_order_release);
}

} // namespace streamexecutor::detail
