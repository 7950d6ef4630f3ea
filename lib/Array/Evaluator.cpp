#include "Array/Evaluator.h"

#include <algorithm>

#include "Array/Capture.h"
#include "Array/Launcher.h"
#include "Codegen/Algorithms.h"
#include "Codegen/Compilation.h"
#include "Codegen/Scheduler.h"
#include "Executor/StreamState.h"
#include "Support/Log.h"

namespace streamexecutor::detail {
namespace {

constexpr std::size_t MaxResultsPerKernel = 24;

std::string_view getOperationName(const Node &N) {
  switch (N.What) {
  case Node::Kind::Apply:
    return getInfo(static_cast<ScalarOp>(N.Op)).Name;
  case Node::Kind::Reduce:
    return getName(static_cast<ReduceOp>(N.Op));
  case Node::Kind::Scan:
    return "a scan";
  case Node::Kind::Gather:
    return "take";
  case Node::Kind::Search:
    return "searchsorted";
  case Node::Kind::Check:
    return "a check";
  default:
    return "a generated array";
  }
}

std::string describe(const Node &N) {
  return concat(getOperationName(N), " of shape ", format(N.Extents),
                " and type ", getName(N.Type));
}

/// What is done with a region once fusion has finished it.
class RegionSink {
public:
  /// Gives false if the lock was let go, so that the region must be made again.
  virtual Expected<bool> take() = 0;
  /// For a node that needs no kernel.
  virtual Error takeEmpty(Node &N) = 0;
  virtual void noteCut(const Fuser::Cut &Cut) = 0;

protected:
  ~RegionSink() = default;
};

class LaunchingSink final : public RegionSink {
public:
  LaunchingSink(GraphLock &Graph, StreamState &Stream)
      : Graph(Graph), Context(Graph.Context), Stream(Stream) {}

  Error takeEmpty(Node &N) override {
    SE_TRY_ASSIGN(BufferRef Memory, allocateFor(Stream, N.getByteCount()));
    Context.markStored(N, std::move(Memory), Stream);
    return Error::success();
  }

  void noteCut(const Fuser::Cut &Cut) override {
    if (Cut.At && isLogging(LogTopic::Fusion))
      logMessage(LogTopic::Fusion, "fusion is cut at ", describe(*Cut.At), ": ",
                 Cut.Reason);
  }

  Expected<bool> take() override {
    SE_TRY_ASSIGN(bool IsReady, preparePlan(Graph));
    if (IsReady)
      SE_TRY(runPlan(Context, Stream, Context.Prepared));
    return IsReady;
  }

private:
  GraphLock &Graph;
  ArrayContext &Context;
  StreamState &Stream;
};

/// Pretends to store what it is given, until it is destroyed.
class Describer final : public RegionSink {
public:
  explicit Describer(ArrayContext &Context) : Context(Context) {}
  Describer(const Describer &) = delete;
  Describer &operator=(const Describer &) = delete;
  ~Describer() {
    for (Node *Each : Assumed)
      Each->IsAssumedStored = false;
  }

  Error takeEmpty(Node &N) override {
    assume(N);
    return Error::success();
  }

  void noteCut(const Fuser::Cut &Cut) override {
    if (Cut.At)
      Summary += concat("fusion is cut at ", describe(*Cut.At), ": ",
                        Cut.Reason, "\n");
  }

  Expected<bool> take() override {
    Region &Fused = Context.Planner.getRegion();
    addKernel(Fused);
    if (Fused.Structure.Plan.Part == Schedule::Stage::Partial) {
      scheduleFinish(Fused, Context.Target);
      addKernel(Fused);
    }
    std::span<Node *const> Nodes = Context.Planner.getPortNodes();
    for (std::size_t I = 0; I < Nodes.size(); ++I) {
      if (Fused.Structure.Ports[I].Role == Port::Kind::Output) {
        Summary += concat("  stores ", describe(*Nodes[I]), "\n");
        assume(*Nodes[I]);
      }
    }
    return true;
  }

  std::string getText() const {
    return concat(Count, Count == 1 ? " kernel on " : " kernels on ",
                  Context.Owner.getLabel(), "\n", Summary, Sources);
  }

private:
  void assume(Node &N) {
    N.IsAssumedStored = true;
    Assumed.push_back(&N);
  }

  void addKernel(Region &Fused) {
    Context.Kernels.find(Fused.Structure);
    ir::Function Kernel =
        generateKernel(Fused.Structure, Context.Target).Function;
    Summary +=
        concat("kernel ", ++Count, ": ", Kernel.Name, ", ",
               Fused.Numbers.Groups, " groups of ", Kernel.GroupSize, "\n");
    Sources += concat("\nsource of kernel ", Count, ":\n",
                      print(Kernel, Context.Target));
  }

  ArrayContext &Context;
  std::vector<Node *> Assumed;
  int Count = 0;
  std::string Summary;
  std::string Sources;
};

/// The nodes that are waiting to be stored, pinned; the last go first.
class Agenda {
public:
  Agenda(ArrayContext &Context, RegionSink &Sink)
      : Context(Context), Sink(Sink) {}
  Agenda(const Agenda &) = delete;
  Agenda &operator=(const Agenda &) = delete;
  ~Agenda() {
    while (!Entries.empty())
      pop();
  }

  /// Nodes that are added together may share a kernel.
  void add(std::span<Node *const> Nodes) {
    ++Batches;
    for (Node *Each : Nodes) {
      ++Each->Pins;
      Entries.push_back({Each, Batches});
    }
  }

  Error run(bool StoresDeep) {
    std::size_t MostResults = MaxResultsPerKernel;
    while (!Entries.empty()) {
      Node &Last = *Entries.back().Wanted;
      if (Last.isStored()) {
        pop();
        continue;
      }
      if (Last.IsTraced)
        return invalidArgument("the arguments of a reduction's operation stand "
                               "for every element, and have no value to read");
      if (Last.Size == 0 || Last.What == Node::Kind::Uninitialized) {
        SE_TRY(Sink.takeEmpty(Last));
        continue;
      }
      chooseRoots(MostResults);
      Fuser::Cut Cut = Context.Planner.fuse(Roots, StoresDeep);
      if (!Cut) {
        SE_TRY_ASSIGN(bool IsDone, Sink.take());
        MostResults = IsDone ? MaxResultsPerKernel : MostResults;
      } else if (!Cut.At) {
        MostResults = Roots.size() / 2;
      } else if (Roots.size() == 1 && Cut.At == &Last) {
        return internalError("cannot make a kernel for ", describe(Last), ": ",
                             Cut.Reason);
      } else {
        Sink.noteCut(Cut);
        add(Cut.getNodes());
      }
    }
    return Error::success();
  }

private:
  struct Entry {
    Node *Wanted;
    int Batch;
  };

  void pop() {
    Node &Last = *Entries.back().Wanted;
    Entries.pop_back();
    --Last.Pins;
    Context.collect(Last);
  }

  void chooseRoots(std::size_t Most) {
    // Keeps the evaluation of a long list linear.
    constexpr std::size_t Window = 256;
    const Entry &Last = Entries.back();
    Roots.assign(1, Last.Wanted);
    for (std::size_t Back = 2;
         Back <= std::min(Entries.size(), Window) && Roots.size() < Most;
         ++Back) {
      auto [Other, Batch] = Entries[Entries.size() - Back];
      if (Batch != Last.Batch)
        break;
      if (!Other->isStored() && !Other->IsTraced &&
          Other->What != Node::Kind::Uninitialized &&
          Other->Extents == Last.Wanted->Extents &&
          std::find(Roots.begin(), Roots.end(), Other) == Roots.end())
        Roots.push_back(Other);
    }
  }

  ArrayContext &Context;
  RegionSink &Sink;
  absl::InlinedVector<Entry, 8> Entries;
  absl::InlinedVector<Node *, 8> Roots;
  int Batches = 0;
};

/// The plan that stores `Root` alone, if one is enough and needs no compiling.
/// Sets `Cut` if fusion was tried and cut.
Expected<Plan *> findSinglePlan(GraphLock &Graph, Node &Root, Fuser::Cut &Cut) {
  ArrayContext &Context = Graph.Context;
  if (Root.Size == 0 || Root.IsTraced || !Root.hasOperands() ||
      !Context.Plans.sign(Root, Context.beginPass()))
    return nullptr;
  if (Plan *Known = Context.Plans.find())
    return Known;
  Node *Only = &Root;
  Cut = Context.Planner.fuse({&Only, 1}, /*StoresDeep=*/false);
  if (Cut)
    return nullptr;
  SE_TRY_ASSIGN(bool IsReady, preparePlan(Graph));
  if (!IsReady)
    return nullptr;
  Context.Plans.remember(Context.Prepared);
  return &Context.Prepared;
}

/// For nodes that are wanted on a stream which is not being captured.
Error checkOutsideCapture(std::span<Node *const> Nodes) {
  for (const Node *Each : Nodes) {
    if (!Each->Capture) [[likely]]
      continue;
    if (Each->isStored())
      return checkComputed(*Each);
    if (Each->Capture->Open)
      return badState(
          "the array was made in a capture that is still open, and this stream "
          "has not joined that; make it wait for the captured stream");
  }
  return Error::success();
}

} // namespace

Error evaluate(GraphLock &Graph, std::span<Node *const> Nodes,
               bool StoresDeep) {
  if (std::ranges::all_of(Nodes, [](const Node *Each) {
        return Each->isStored() && !Each->Capture;
      }))
    return Error::success();
  SE_TRY_ASSIGN(StreamState * Stream, Graph.getWorkingStream());
  LaunchingSink Sink(Graph, *Stream);
  // Pinned first, because the lock may be let go from here on.
  Agenda Work(Graph.Context, Sink);
  Work.add(Nodes);
  ArrayCapture *Open = ArrayCapture::find(Graph.Context, *Stream);
  SE_TRY(Open ? Open->storeEarlierWork(Graph, Nodes)
              : checkOutsideCapture(Nodes));
  if (Nodes.size() == 1 && !StoresDeep) {
    Fuser::Cut Cut;
    SE_TRY_ASSIGN(Plan * Whole, findSinglePlan(Graph, *Nodes[0], Cut));
    if (Whole)
      return runPlan(Graph.Context, *Stream, *Whole);
    if (Cut.At && Cut.At != Nodes[0]) {
      Sink.noteCut(Cut);
      Work.add(Cut.getNodes());
    }
  }
  return Work.run(StoresDeep);
}

Expected<bool> tryWrite(GraphLock &Graph, const WriteRequest &Write) {
  SE_TRY_ASSIGN(StreamState * Stream, Graph.getWorkingStream());
  LaunchingSink Sink(Graph, *Stream);
  while (true) {
    Fuser::Cut Cut = Graph.Context.Planner.fuse(Write);
    if (Cut.At) {
      Sink.noteCut(Cut);
      SE_TRY(evaluate(Graph, Cut.getNodes()));
    } else if (Cut) {
      return false;
    } else {
      SE_TRY_ASSIGN(bool IsDone, Sink.take());
      if (IsDone)
        return true;
    }
  }
}

Expected<std::string> describeEvaluation(GraphLock &Graph, Node &N) {
  Describer Sink(Graph.Context);
  Agenda Work(Graph.Context, Sink);
  Node *Only = &N;
  Work.add({&Only, 1});
  SE_TRY(Work.run(/*StoresDeep=*/false));
  return Sink.getText();
}

} // namespace streamexecutor::detail
