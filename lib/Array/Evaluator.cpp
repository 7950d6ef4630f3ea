#include "Array/Evaluator.h"

#include <algorithm>

#include "Codegen/Algorithms.h"
#include "Codegen/Compilation.h"
#include "Codegen/Scheduler.h"
#include "Executor/StreamState.h"
#include "Support/Log.h"

namespace streamexecutor::detail {
namespace {

constexpr std::size_t MaxResultsPerKernel = 24;

std::string describe(const Node &N) {
  std::string_view Name = "a generated array";
  if (N.What == Node::Kind::Apply)
    Name = getInfo(static_cast<ScalarOp>(N.Op)).Name;
  else if (N.What == Node::Kind::Reduce)
    Name = getName(static_cast<ReduceOp>(N.Op));
  return concat(Name, " of shape ", format(N.Extents), " and type ",
                getName(N.Type));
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

class Launcher final : public RegionSink {
public:
  Launcher(GraphLock &Graph, StreamState &Stream)
      : Graph(Graph), Context(Graph.Context), Stream(Stream) {}

  Error takeEmpty(Node &N) override {
    SE_TRY_ASSIGN(BufferRef Memory, allocate(N.getByteCount()));
    Context.markStored(N, std::move(Memory));
    return Error::success();
  }

  void noteCut(const Fuser::Cut &Cut) override {
    if (Cut.At && isLogging(LogLevel::Debug))
      logMessage(LogLevel::Debug, "fusion is cut at ", describe(*Cut.At), ": ",
                 Cut.Reason);
  }

  Expected<bool> take() override {
    Region &Fused = Context.Planner.getRegion();
    absl::InlinedVector<Launch, 2> Launches;
    for (bool IsLast = false; !IsLast;) {
      const CachedKernel *Kernel = Context.Kernels.find(Fused.Structure);
      if (!Kernel) {
        SE_TRY(Context.Kernels.compile(Fused.Structure, Graph.Lock));
        return false;
      }
      Launch &Next = Launches.emplace_back(*Kernel, Fused);
      for (const WordSource &Source : Kernel->Words)
        Next.Words.push_back(Source.read(Fused.Numbers));
      IsLast = Fused.Structure.Plan.Part != Schedule::Stage::Partial;
      if (!IsLast)
        scheduleFinish(Fused, Context.Target);
    }

    SE_TRY(gatherArguments(Launches[0].Kernel.StateParts));
    for (const Launch &Each : Launches) {
      Arguments.back().Value = Each.Words.data();
      SE_TRY(Each.Kernel.Loaded->launch(Stream, Each.GroupSize, Each.Groups,
                                        Arguments.data(), Resolved.data()));
    }
    commit();
    return true;
  }

private:
  struct Launch {
    Launch(const CachedKernel &Kernel, const Region &Fused)
        : Kernel(Kernel), GroupSize(Fused.Structure.Plan.GroupSize),
          Groups(Fused.Numbers.Groups) {}

    const CachedKernel &Kernel;
    int GroupSize;
    std::int64_t Groups;
    absl::InlinedVector<std::uint64_t, 48> Words;
  };

  Expected<BufferRef> allocate(std::int64_t Bytes) {
    return Context.Owner.getDevicePool().allocate(Bytes, &Stream);
  }

  Error gatherArguments(std::size_t StateParts) {
    Region &Fused = Context.Planner.getRegion();
    std::span<Node *const> Nodes = Context.Planner.getPortNodes();
    Arguments.clear();
    Fresh.clear();
    auto Pass = [&](Buffer &Memory) {
      Arguments.push_back({.Range = {&Memory, {.Count = 1}}});
    };
    for (std::size_t I = 0; I < Nodes.size(); ++I) {
      if (!Nodes[I])
        continue;
      if (Nodes[I]->Memory) {
        SE_TRY(orderAccess(Stream, *Nodes[I]->Memory,
                           Fused.Structure.Ports[I].isInput()
                               ? AccessKind::Read
                               : AccessKind::Write));
        Pass(*Nodes[I]->Memory);
        continue;
      }
      SE_TRY_ASSIGN(BufferRef Memory, allocate(Nodes[I]->getByteCount()));
      Pass(*Memory);
      Fresh.emplace_back(Nodes[I], std::move(Memory));
    }
    if (StateParts) {
      SE_TRY_ASSIGN(States, allocate(static_cast<std::int64_t>(StateParts) *
                                     Fused.Numbers[Tiling::StateBytes]));
      for (std::size_t I = 0; I < StateParts; ++I)
        Pass(*States);
    }
    Arguments.emplace_back();
    Resolved.resize(Arguments.size());
    return Error::success();
  }

  void commit() {
    for (Node *Survivor : Context.Planner.getSurvivors())
      ++Survivor->TimesComputed;
    // Storing one output may let go of the last use of another.
    for (auto &[Output, Memory] : Fresh)
      ++Output->Pins;
    for (auto &[Output, Memory] : Fresh)
      Context.markStored(*Output, std::move(Memory));
    for (auto &[Output, Memory] : Fresh) {
      --Output->Pins;
      Context.collect(*Output);
    }
    States = {};
  }

  GraphLock &Graph;
  ArrayContext &Context;
  StreamState &Stream;
  absl::InlinedVector<LaunchArgument, 8> Arguments;
  absl::InlinedVector<KernelArgument, 8> Resolved;
  absl::InlinedVector<std::pair<Node *, BufferRef>, 4> Fresh;
  BufferRef States;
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
        add({&Cut.At, 1});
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

} // namespace

Error orderAccess(StreamState &Stream, Buffer &Memory, AccessKind Kind) {
  SE_TRY(Memory.prepareFor(&Stream));
  if (Memory.getUses().isFreeFor(&Stream))
    return Error::success();
  return Stream.orderAfter(Memory.getUses().getPending(Kind));
}

Error evaluate(GraphLock &Graph, std::span<Node *const> Nodes,
               bool StoresDeep) {
  if (std::all_of(Nodes.begin(), Nodes.end(),
                  [](const Node *Each) { return Each->isStored(); }))
    return Error::success();
  SE_TRY_ASSIGN(StreamState * Stream, Graph.getWorkingStream());
  Launcher Sink(Graph, *Stream);
  Agenda Work(Graph.Context, Sink);
  Work.add(Nodes);
  return Work.run(StoresDeep);
}

Expected<bool> tryWrite(GraphLock &Graph, const WriteRequest &Write) {
  SE_TRY_ASSIGN(StreamState * Stream, Graph.getWorkingStream());
  Launcher Sink(Graph, *Stream);
  while (true) {
    Fuser::Cut Cut = Graph.Context.Planner.fuse(Write);
    if (Cut.At) {
      Sink.noteCut(Cut);
      SE_TRY(evaluate(Graph, *Cut.At));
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
