/// \file
/// When fusion is cut, and what a kernel stores besides its results. All limits
/// are fixed, so that a program runs the same kernels every time.

#include <algorithm>
#include <cstdlib>

#include "Array/Context.h"
#include "Array/External.h"
#include "Array/Fusion.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {
namespace {

constexpr std::size_t MaxValues = 512;
constexpr std::size_t MaxPorts = 56;
/// 64-bit words; CUDA takes 512 on every device.
constexpr std::size_t MaxArgumentWords = 400;
constexpr int MaxNesting = 256;

/// What a device computes in the time that it takes to move one byte.
constexpr double OperationsPerByte = 10;
/// The same for a byte that a neighbouring thread has just read.
constexpr double OperationsPerCachedByte = 5;
/// What a large device computes in the time of one more launch.
constexpr double OperationsPerLaunch = 4e7;
/// This much for each element hides behind the memory's time.
constexpr std::int64_t FreeOperations = 32;
/// In a forced evaluation, a chain this long is not left to be computed again.
constexpr int DeepChain = 16;

/// Writing it once and reading it back.
double getStoringCost(const Node &N) {
  return 2 * OperationsPerByte * static_cast<double>(N.getByteCount());
}

} // namespace

void Fuser::checkRepetition(Node &N, const Instance &New, LoopMask Scope) {
  std::int64_t Touched = countIterations(findMoves(New.Path));
  std::int64_t &Total = N.Note.Amount;
  if (__builtin_add_overflow(Total, Touched, &Total))
    Total = INT64_MAX;
  auto Arithmetic = static_cast<double>(New.Added.Arithmetic);
  if (Total > N.Size) {
    double Each = Arithmetic + (OperationsPerCachedByte *
                                static_cast<double>(New.Added.Loads));
    bool ReducesAgain =
        Fused.Structure.Values[New.Value].What == RegionValue::Kind::RowReduce;
    if (ReducesAgain ||
        static_cast<double>(Total - N.Size) * Each > getStoringCost(N))
      cut(&N, "several views read it, and storing it is cheaper than "
              "computing it for each");
  }
  // Reading several operands is work too, where a stored value has one. But the
  // masks and offsets of a gather read indices that it needs anyway, and an
  // expansion's operands are far smaller than it would be.
  const auto Spared =
      New.Added.Loads - static_cast<std::int64_t>(getByteCount(N.Type));
  if (Spared > 0 && isInexact(N.Type) && !N.isExpansion())
    Arithmetic += OperationsPerCachedByte * static_cast<double>(Spared);
  // What follows a row's reduction is computed once for the row.
  if (FollowsRow[New.Value] || Arithmetic <= FreeOperations)
    return;
  std::int64_t Iterations = countIterations(Scope);
  if (Iterations / 2 >= Touched &&
      static_cast<double>(Iterations - Touched) * Arithmetic >
          OperationsPerLaunch + getStoringCost(N))
    noteBroadcast(N, New);
}

void Fuser::noteBroadcast(Node &N, const Instance &New) {
  bool IsItsUser = New.Value - BroadcastValue < New.ValueCount;
  if (Broadcast && (!IsItsUser || N.Size > Broadcast.At->Size))
    return;
  Broadcast = {&N, "it is broadcast, and storing it is cheaper than computing "
                   "it for each copy"};
  BroadcastValue = New.Value;
}

bool Fuser::isOverBudget() const {
  // A pointer and an offset for each port, and for each part of a split state.
  std::size_t Words =
      (2 * (PortNodes.size() + (RowReductions * MaxStateParts))) +
      (2 * Fused.Numbers.Constants.size()) +
      (Fused.Walks.size() * Fused.Loops.size());
  return Fused.Structure.Values.size() + DrawWeight > MaxValues ||
         PortNodes.size() > MaxPorts || Words > MaxArgumentWords ||
         Nesting > MaxNesting;
}

void Fuser::cutForBudget(Node &Current) {
  constexpr std::string_view Reason = "the kernel has reached its size limit";
  if (Results.size() > 1) {
    cut(nullptr, Reason);
    return;
  }
  // The largest finished part, unless storing it would take much memory.
  const Instance *Best = nullptr;
  auto Rank = [](const Instance &Each) {
    return std::pair(!Each.Source->isExpansion(), Each.ValueCount);
  };
  for (const Instance &Each : Instances)
    if (Each.Source->hasOperands() && !Each.Source->isStored() &&
        !Each.Source->IsTraced && (!Best || Rank(Each) > Rank(*Best)))
      Best = &Each;
  if (Best)
    cut(Best->Source, Reason);
  else if (Nesting > 1 && Current.hasOperands() && !Current.isStored() &&
           !Current.IsTraced)
    cut(&Current, Reason);
}

void Fuser::cutAtRowReductions() {
  cut(FirstRowReduction, "its rows are too few and too long to keep on chip, "
                         "or lie across the result");
  // Without the result to write, the rows may stay on chip for both.
  if (LastRowReduction != FirstRowReduction && !LastRowReduction->Pins &&
      LastRowReduction->Extents == FirstRowReduction->Extents)
    Outcome.Beside = LastRowReduction;
}

bool Fuser::isWorthStoring(const Node &N, const Instance &First) const {
  if (N.TimesComputed == 0)
    return false;
  double Again = (OperationsPerByte * First.Added.LoadedBytes) +
                 (static_cast<double>(First.Added.Arithmetic) *
                  static_cast<double>(countIterations(findMoves(First.Path))));
  // By the third time, the write has paid for itself if a read is any cheaper.
  return Again > getStoringCost(N) / (N.TimesComputed > 1 ? 2 : 1) &&
         !(N.isExpansion() && First.Added.Arithmetic <= FreeOperations);
}

/// Adds an output if the loops reach each element of `N` exactly once.
void Fuser::store(Node &N) {
  if (std::exchange(N.Note.IsMarked, true))
    return;
  if (DeferredCheck) {
    cut(DeferredCheck, "it must see every element before a result is stored");
    return;
  }
  LoopMask Outer = findLoops(Loop::Kind::Outer);
  for (int I = N.Note.FirstInstance; I >= 0 && !isOverBudget();
       I = Instances[I].NextOfNode) {
    const Instance &Each = Instances[I];
    LoopMask Moves = findMoves(Each.Path);
    bool IsExact =
        Moves == Outer || Moves == (Outer | findLoops(Loop::Kind::Row));
    const Walk &Path = Fused.Walks[Each.Path];
    // The strides must be the place values of a mixed-radix number.
    for (std::int64_t Place = 1; IsExact && Place < N.Size;) {
      auto Found = std::find_if(
          Path.Strides.begin(), Path.Strides.end(),
          [&](std::int64_t Stride) { return std::abs(Stride) == Place; });
      IsExact = Found != Path.Strides.end();
      if (IsExact)
        Place *= Fused.Loops[Found - Path.Strides.begin()].Extent;
    }
    if (IsExact && countIterations(Moves) == N.Size) {
      addPort({Port::Kind::Output, N.Type, Each.Path, Each.Value}, &N);
      return;
    }
  }
  cut(&N, "it is needed again, and this kernel does not pass over it once");
}

/// A *survivor* is still wanted after this kernel. One that has been computed
/// before but is no survivor now is *stale*: it is a loop's earlier step, which
/// would be computed again at every later one unless something after it is
/// stored.
void Fuser::storeSurvivors(bool StoresDeep) {
  for (std::size_t I = 0; I < Instances.size() && !Outcome; ++I) {
    Node &N = *Instances[I].Source;
    Node::Notes &Note = N.Note;
    if (!N.hasOperands() || N.isStored() || N.IsTraced || Note.IsMarked ||
        std::cmp_not_equal(Note.FirstInstance, I))
      continue;
    if (N.IsComputedOnce) {
      store(N);
      continue;
    }
    Node *Stale = nullptr;
    for (const Edge &Operand : N.getOperands())
      if (Operand.Base && Operand.Base->Note.Link)
        Stale = Operand.Base->Note.Link;
    if (!N.isNamed() && !N.Pins && N.Users == Note.EdgesSeen) {
      Note.Link = N.TimesComputed && !N.isExpansion() ? &N : Stale;
      continue;
    }
    bool IsLoopState = Stale || (StoresDeep && N.Depth >= DeepChain);
    if (N.Pins || (IsLoopState && !N.isExpansion()) ||
        isWorthStoring(N, Instances[I])) {
      store(N);
      continue;
    }
    if (Stale)
      store(*Stale);
    Survivors.push_back(&N);
  }
}

void Fuser::checkOverlap(std::size_t Output) {
  auto FindBytes = [&](std::size_t Index) {
    const Port &P = Fused.Structure.Ports[Index];
    auto Size = static_cast<std::int64_t>(getByteCount(P.Type));
    std::int64_t Begin = Fused.Numbers.Places[Index].Offset;
    std::int64_t End = Begin + Size;
    for (std::size_t I = 0; I < Fused.Loops.size(); ++I) {
      std::int64_t Reach =
          Fused.Walks[P.Walk].getStride(I) * (Fused.Loops[I].Extent - 1) * Size;
      (Reach < 0 ? Begin : End) += Reach;
    }
    return std::pair(Begin, End);
  };
  constexpr std::string_view Reason = "the source overlaps the destination";
  // Idle threads of a row read some element again, perhaps after it has been
  // written, and drop the result; but they must not use it as an index.
  bool MayRereadInPlace =
      !Fused.HasRow ||
      std::ranges::none_of(Fused.Structure.Ports, [](const Port &P) {
        return P.Role == Port::Kind::Table || P.Role == Port::Kind::Report;
      });
  const Port &Written = Fused.Structure.Ports[Output];
  for (std::size_t I = 0; I < Output; ++I) {
    Port &Read = Fused.Structure.Ports[I];
    if (!Read.isReadOnly() ||
        !mayShareMemory(*PortNodes[I], *PortNodes[Output]))
      continue;
    // Offsets into different buffers cannot be compared.
    if (!Read.isInput() || Written.isScatter() ||
        PortNodes[I]->Memory.get() != PortNodes[Output]->Memory.get()) {
      cut(nullptr, Reason);
      return;
    }
    auto [Begin, End] = FindBytes(I);
    auto [WrittenBegin, WrittenEnd] = FindBytes(Output);
    if (End <= WrittenBegin || WrittenEnd <= Begin)
      continue;
    if (MayRereadInPlace && Begin == WrittenBegin && End == WrittenEnd &&
        getByteCount(Read.Type) == getByteCount(Written.Type) &&
        Fused.Walks[Read.Walk].Strides == Fused.Walks[Written.Walk].Strides)
      Read.Role = Port::Kind::OverwrittenInput;
    else
      cut(nullptr, Reason);
  }
}

} // namespace streamexecutor::detail
