/// \file
/// How nodes become a region. FusionPolicy.cpp says when they should not.

#include "Array/Fusion.h"

#include <algorithm>
#include <bit>

#include "Array/Context.h"
#include "Array/Walks.h"
#include "Codegen/CustomReducer.h"
#include "Codegen/Scheduler.h"

namespace streamexecutor::detail {

using ValueKind = RegionValue::Kind;

/// One bit each in a mask.
static constexpr std::size_t MaxLoops = 64;
static constexpr std::string_view UsedByBody =
    "a custom reduction's operation uses it";

Node::Notes &Fuser::getNotes(Node &N) const {
  if (N.Note.Pass != Pass)
    N.Note = {.Pass = Pass};
  return N.Note;
}

ValueIndex Fuser::cut(Node *At, std::string_view Reason) {
  if (!Outcome)
    Outcome = Broadcast ? Broadcast : Cut{At, Reason};
  return NoValue;
}

Fuser::LoopMask Fuser::findMoves(WalkIndex Path) const {
  LoopMask Moves = 0;
  const auto &Steps = Fused.Walks[Path].Strides;
  for (std::size_t I = 0; I < Steps.size(); ++I)
    Moves |= LoopMask{Steps[I] != 0} << I;
  return Moves;
}

Fuser::LoopMask Fuser::findLoops(Loop::Kind Class) const {
  LoopMask Found = 0;
  for (std::size_t I = 0; I < Fused.Loops.size(); ++I)
    Found |= LoopMask{Fused.Loops[I].Class == Class} << I;
  return Found;
}

std::int64_t Fuser::countIterations(LoopMask Which) const {
  std::int64_t Count = 1;
  for (; Which; Which &= Which - 1)
    if (__builtin_mul_overflow(
            Count, Fused.Loops[std::countr_zero(Which)].Extent, &Count))
      return INT64_MAX;
  return Count;
}

Fuser::WalkIndex Fuser::addWalk(Walk New) {
  while (!New.Strides.empty() && New.Strides.back() == 0)
    New.Strides.pop_back();
  std::vector<Walk> &Walks = Fused.Walks;
  for (std::size_t I = 0; I < Walks.size(); ++I)
    if (Walks[I].Offset == New.Offset && Walks[I].Strides == New.Strides)
      return I;
  Walks.push_back(std::move(New));
  return Walks.size() - 1;
}

ValueIndex Fuser::addValue(const RegionValue &Value) {
  bool Follows =
      Value.What == ValueKind::RowReduce || Value.What == ValueKind::RowScan;
  for (ValueIndex Operand : Value.Operands)
    Follows |= Operand != NoValue && FollowsRow[Operand];
  FollowsRow.push_back(Follows);
  Fused.Structure.Values.push_back(Value);
  return Fused.Structure.Values.size() - 1;
}

ValueIndex Fuser::addConstant(DType Type, const ConstantBits *Bits) {
  auto Slot = static_cast<std::uint16_t>(Fused.Numbers.Constants.size());
  Fused.Numbers.Constants.push_back(Bits ? *Bits : ConstantBits{});
  ConstantSources.push_back(Bits);
  return addValue({.What = ValueKind::Constant, .Type = Type, .Slot = Slot});
}

std::uint16_t Fuser::addPort(Port Description, Node *Source) {
  RegionNumbers::PortPlace Place{Fused.Walks[Description.Walk].Offset};
  if (Source && Description.Role != Port::Kind::Report) {
    Place.Offset *= static_cast<std::int64_t>(getByteCount(Description.Type));
    Place.Offset += Source->ByteOffset;
    Place.AddressBits = Place.Offset;
    // The pool aligns its own blocks. A handle need not be an address, so it
    // must not make up for a misaligned offset.
    if (Source->IsExternal)
      Place.AddressBits |=
          reinterpret_cast<std::uintptr_t>(Source->Memory->getHandle());
  }
  Fused.ReadsTwice |= Description.isReadOnly() &&
                      std::ranges::find(PortNodes, Source) != PortNodes.end();
  Fused.Numbers.Places.push_back(Place);
  Fused.Structure.Ports.push_back(Description);
  PortNodes.push_back(Source);
  return PortNodes.size() - 1;
}

ValueIndex Fuser::visitEdge(Node *User, const Edge &Operand, WalkIndex Path,
                            LoopMask Scope, bool IsFirstVisit) {
  if (!Operand.Base)
    return addConstant(Operand.Type, &Operand.Bits);
  Node &Base = *Operand.Base;
  getNotes(Base).EdgesSeen += IsFirstVisit;
  DType Seen = Base.Type;
  if (Operand.View) {
    std::optional<Walk> Inner =
        followView(Fused.Walks[Path], Fused.Loops, *Operand.View);
    if (!Inner)
      return cut(User, JoinedAxes);
    Path = addWalk(std::move(*Inner));
    Seen = Operand.View->Type;
  }
  ValueIndex Value = Seen == Base.Type || Base.isStored()
                         ? visitNode(Base, Seen, Path, Scope)
                         : visitPart(Base, Seen, Path, Scope);
  if (Outcome || Seen == Operand.Type)
    return Value;
  ++Spent.Arithmetic;
  return addValue({.What = ValueKind::Apply,
                   .Type = Operand.Type,
                   .Op = static_cast<std::uint16_t>(ScalarOp::Cast),
                   .Operands = {Value, NoValue, NoValue}});
}

/// A pending node, seen as another type: only a complex number's parts fuse.
ValueIndex Fuser::visitPart(Node &N, DType Part, WalkIndex Path,
                            LoopMask Scope) {
  Walk Whole = Fused.Walks[Path];
  bool IsPart = Part == getPartType(N.Type);
  ScalarOp Op = Whole.Offset % 2 ? ScalarOp::Imag : ScalarOp::Real;
  Whole.Offset /= 2;
  for (std::int64_t &Stride : Whole.Strides) {
    IsPart &= Stride % 2 == 0;
    Stride /= 2;
  }
  if (!IsPart)
    return cut(&N, "its bytes are viewed as another type");
  ValueIndex Value = visitNode(N, N.Type, addWalk(std::move(Whole)), Scope);
  if (Outcome)
    return NoValue;
  return addValue({.What = ValueKind::Apply,
                   .Type = Part,
                   .Op = static_cast<std::uint16_t>(Op),
                   .Operands = {Value, NoValue, NoValue}});
}

void Fuser::countLoad(DType Type, WalkIndex Path) {
  auto Bytes = static_cast<std::int64_t>(getByteCount(Type));
  Spent.Loads += Bytes;
  Spent.LoadedBytes += static_cast<double>(Bytes) *
                       static_cast<double>(countIterations(findMoves(Path)));
}

ValueIndex Fuser::visitLeaf(Node &N, DType Type, WalkIndex Path) {
  if (N.isStored()) {
    countLoad(Type, Path);
    return addValue({.What = ValueKind::Read,
                     .Type = Type,
                     .Slot = addPort({Port::Kind::Input, Type, Path}, &N)});
  }
  if (N.What == Node::Kind::Positions)
    return addValue(
        {.What = ValueKind::Read,
         .Type = Type,
         .Slot = addPort({Port::Kind::Position, Type, Path}, nullptr)});
  if (N.What == Node::Kind::Parameter)
    return addValue({.What = ValueKind::Parameter, .Type = Type, .Slot = N.Op});
  return addConstant(Type, N.What == Node::Kind::Constant ? &N.Edges[0].Bits
                                                          : nullptr);
}

ValueIndex Fuser::visitNode(Node &N, DType Type, WalkIndex Path,
                            LoopMask Scope) {
  Node::Notes &Note = getNotes(N);
  for (int I = Note.FirstInstance; I >= 0; I = Instances[I].NextOfNode) {
    const Instance &Known = Instances[I];
    if (Known.Path == Path && Known.Type == Type)
      return IsInCustomBody && FollowsRow[Known.Value] ? cut(&N, UsedByBody)
                                                       : Known.Value;
  }
  bool IsFirst = Note.FirstInstance < 0;
  bool IsLeaf = N.isStored() || !N.hasOperands();

  Effort Before = Spent;
  std::size_t ValuesBefore = Fused.Structure.Values.size();
  ValueIndex Value = NoValue;
  ++Nesting;
  if (isOverBudget())
    cutForBudget(N);
  if (!Outcome)
    Value = IsLeaf ? visitLeaf(N, Type, Path)
                   : visitPending(N, Path, Scope, IsFirst);
  --Nesting;
  if (Outcome)
    return NoValue;

  // The first instance stays first; the visit may have moved the list.
  int Index = static_cast<int>(Instances.size());
  int Next =
      IsFirst ? -1
              : std::exchange(Instances[Note.FirstInstance].NextOfNode, Index);
  if (IsFirst)
    Note.FirstInstance = Index;
  Instances.push_back(
      {&N,
       Path,
       Type,
       Value,
       Next,
       static_cast<int>(Fused.Structure.Values.size() - ValuesBefore),
       {Spent.Arithmetic - Before.Arithmetic, Spent.Loads - Before.Loads,
        Spent.LoadedBytes - Before.LoadedBytes}});
  if (!IsLeaf && !N.IsTraced &&
      (Path != RootPath || !IsFirst || Scope != RootLoops))
    checkRepetition(N, Instances.back(), Scope);
  return Outcome ? NoValue : Value;
}

ValueIndex Fuser::visitPending(Node &N, WalkIndex Path, LoopMask Scope,
                               bool IsFirst) {
  switch (N.What) {
  case Node::Kind::Apply:
    return visitOperands(N,
                         {.What = ValueKind::Apply, .Type = N.Type, .Op = N.Op},
                         0, Path, Scope, IsFirst);
  case Node::Kind::Reduce:
    return visitReduce(N, Path, Scope, IsFirst);
  case Node::Kind::Scan:
    return visitScan(N, Path, Scope, IsFirst);
  case Node::Kind::Check:
    return visitCheck(N, Path, Scope, IsFirst);
  case Node::Kind::Draw:
    return visitDraw(N, Path, Scope, IsFirst);
  default:
    return visitLookup(N, Path, Scope, IsFirst);
  }
}

ValueIndex Fuser::visitOperands(Node &N, RegionValue Value, std::size_t Begin,
                                WalkIndex Path, LoopMask Scope, bool IsFirst) {
  for (std::size_t I = Begin; I < N.OperandCount; ++I) {
    Value.Operands[I - Begin] = visitEdge(&N, N.Edges[I], Path, Scope, IsFirst);
    if (Outcome)
      return NoValue;
  }
  Spent.Arithmetic += estimateCost(Value);
  return addValue(Value);
}

/// Whether the reduction can run over the kernel's row. The first that can
/// decides what the row is: new loops if each result needs its own reduction,
/// or else the loops along which the results share one.
bool Fuser::findRow(const Node &N, LoopMask Moves, std::int64_t Length) {
  if (Scatter || Fused.ScanSplit || Length == 1 || (Moves & ~RootLoops) ||
      countIterations(Moves) > N.Size)
    return false;
  LoopMask Shared = RootLoops & ~Moves;
  if (Fused.HasRow) {
    LoopMask Row = findLoops(Loop::Kind::Row);
    WantsNesting |= Shared && !(Row & RootLoops) &&
                    countIterations(Row) <= MaxSerialExtent &&
                    countIterations(Shared) == Length;
    return Moves == findLoops(Loop::Kind::Outer) &&
           countIterations(Row) == Length;
  }
  if (Shared ? countIterations(Shared) != Length
             : NestsSmallReductions && Length <= MaxSerialExtent)
    return false;
  for (LoopMask Left = Shared; Left; Left &= Left - 1)
    Fused.Loops[std::countr_zero(Left)].Class = Loop::Kind::Row;
  const Shape &Axes = N.Edges[0].View->Extents;
  for (std::size_t Axis = N.KeptRank; Axis < Axes.size() && !Shared; ++Axis)
    if (Axes[Axis] != 1)
      Fused.Loops.push_back({Axes[Axis], Loop::Kind::Row});
  return Fused.HasRow = true;
}

ValueIndex Fuser::visitReduce(Node &N, WalkIndex Path, LoopMask Scope,
                              bool IsFirst) {
  const Shape &Axes = N.Edges[0].View->Extents;
  if (IsInCustomBody)
    return cut(&N, UsedByBody);
  if (Fused.Loops.size() + std::max<std::size_t>(Axes.size() - N.KeptRank, 1) >
      MaxLoops)
    return cut(&N, "the kernel has too many loops");
  std::int64_t Length = countElements(Axes) / N.Size;
  RegionValue Value{.What = ValueKind::RowReduce, .Type = N.Type, .Op = N.Op};
  LoopMask Own = 0;
  if (findRow(N, findMoves(Path), Length)) {
    Own = findLoops(Loop::Kind::Row);
    Scope = findLoops(Loop::Kind::Outer);
  } else if (Length <= MaxSerialExtent) {
    Value.What = ValueKind::SerialReduce;
    Value.Slot = std::popcount(findLoops(Loop::Kind::Serial));
    Own = LoopMask{1} << Fused.Loops.size();
    Fused.Loops.push_back({Length, Loop::Kind::Serial});
  } else {
    return cut(&N, "it reduces over other axes than the kernel's rows");
  }

  Walk Position{0, Strides(Fused.Loops.size())};
  Walk Source{Fused.Walks[Path].Offset * Length, Position.Strides};
  std::int64_t Step = 1;
  for (std::size_t I = Fused.Loops.size(); I-- > 0;) {
    if ((Own >> I & 1) && Length > 1)
      Position.Strides[I] = std::exchange(Step, Step * Fused.Loops[I].Extent);
    Source.Strides[I] =
        (Fused.Walks[Path].getStride(I) * Length) + Position.Strides[I];
  }
  Effort Before = Spent;
  bool WasInPrelude = std::exchange(IsInPrelude, N.IsPrelude);
  Value.Operands[0] = visitEdge(&N, N.Edges[0], addWalk(std::move(Source)),
                                Scope | Own, IsFirst);
  IsInPrelude = WasInPrelude;
  IsInCustomBody = true;
  for (std::size_t I = 1; I < N.OperandCount && !Outcome; ++I)
    Value.Operands[I] = visitEdge(&N, N.Edges[I], addWalk({}), 0, IsFirst);
  IsInCustomBody = false;
  if (Outcome)
    return NoValue;
  if (needsPosition(Value.getReduceOp()))
    Value.Operands[1] =
        addValue({.What = ValueKind::Read,
                  .Type = DType::Int64,
                  .Slot = addPort({Port::Kind::Position, DType::Int64,
                                   addWalk(std::move(Position))},
                                  nullptr)});

  // A row is reduced once, however many results share it.
  std::int64_t Repeats = Value.What == ValueKind::SerialReduce ? Length : 0;
  constexpr std::int64_t Ceiling = 1 << 30;
  Spent.Arithmetic =
      Before.Arithmetic +
      std::min((Spent.Arithmetic - Before.Arithmetic + 1) * Repeats, Ceiling);
  Spent.Loads =
      Before.Loads + std::min((Spent.Loads - Before.Loads) * Repeats, Ceiling);
  if (Value.What == ValueKind::RowReduce) {
    if (RowReductions++ == 0)
      FirstRowReduction = &N;
    LastRowReduction = &N;
    Fused.IsOrdered |=
        Value.getReduceOp() == ReduceOp::Custom &&
        !isCommutative(Fused.Structure.Values, Value.Operands[1]);
  }
  return addValue(Value);
}

template <typename Fn>
Fuser::Cut Fuser::run(const Shape &Extents, Fn VisitRoots) {
  auto Attempt = [&](bool Nests) {
    NestsSmallReductions = Nests;
    Pass = Context.beginPass();
    Fused.clear();
    PortNodes.clear();
    ConstantSources.clear();
    Survivors.clear();
    Instances.clear();
    FollowsRow.clear();
    Spent = {};
    Outcome = Broadcast = {};
    FirstRowReduction = DeferredCheck = nullptr;
    RowReductions = DrawWeight = 0;
    WantsNesting = false;

    for (std::int64_t Extent : Extents)
      if (Extent != 1)
        Fused.Loops.push_back({Extent});
    Walk &Root = Fused.Walks.emplace_back(Walk{0, Strides(Fused.Loops.size())});
    std::int64_t Step = 1;
    for (std::size_t I = Fused.Loops.size(); I-- > 0;)
      Root.Strides[I] = std::exchange(Step, Step * Fused.Loops[I].Extent);
    RootLoops = (LoopMask{1} << Fused.Loops.size()) - 1;

    VisitRoots();
  };
  Attempt(false);
  if (WantsNesting) {
    Attempt(true);
    // A nested reduction has a single loop, which not every view can follow.
    if (std::find(Results.begin(), Results.end(), Outcome.At) != Results.end())
      Attempt(false);
  }
  if (!Outcome && !schedule(Fused, Context.Target))
    cutAtRowReductions();
  return Outcome;
}

Fuser::Cut Fuser::fuse(std::span<Node *const> Roots, bool StoresDeep) {
  Results = Roots;
  Scatter = nullptr;
  return run(Roots[0]->Extents, [&] {
    for (Node *Root : Roots) {
      ValueIndex Value = visitNode(*Root, Root->Type, RootPath, RootLoops);
      Outcome = Broadcast ? Broadcast : Outcome;
      if (Outcome)
        return;
      addPort({Port::Kind::Output, Root->Type, RootPath, Value}, Root);
      Root->Note.IsMarked = true;
    }
    storeSurvivors(StoresDeep);
  });
}

Fuser::Cut Fuser::fuse(const WriteRequest &Write) {
  Results = {};
  Scatter = Write.Scatter;
  return run(Write.View.Extents, [&] {
    auto Visit = [&](const Edge &Operand) {
      return Outcome ? NoValue
                     : visitEdge(nullptr, Operand, RootPath, RootLoops, true);
    };
    Port Output{Port::Kind::Output, Write.View.Type, 0, Visit(Write.Source)};
    if (Scatter) {
      Output.Role = Scatter->Role;
      Output.Offset = Visit(Write.Steering[0]);
      Output.Guard = Visit(Write.Steering[1]);
    }
    Outcome = Broadcast ? Broadcast : Outcome;
    if (Outcome)
      return;
    // The root walk steps along whole axes, which any view can follow.
    Output.Walk =
        addWalk(*followView(Fused.Walks[RootPath], Fused.Loops, Write.View));
    std::uint16_t Index = addPort(Output, &Write.Storage);
    if (Scatter) {
      allowOffsets(Index, Scatter->Granule);
      Fused.Bins = Scatter->Bins;
    }
    checkOverlap(Index);
    storeSurvivors(/*StoresDeep=*/false);
  });
}

} // namespace streamexecutor::detail
