#include "Array/ScanGraph.h"

#include "Array/Handles.h"
#include "Array/Pending.h"
#include "Array/Views.h"
#include "streamexecutor/array/Elementwise.h"

namespace streamexecutor::detail {
namespace {

/// The first `Count` splits, with an axis for them and then one within them.
Array viewSplits(Array A, std::size_t Axis, std::int64_t Count,
                 std::int64_t Length) {
  Layout Whole = getLayout(A);
  // Axes of extent 1 would only bring the rank closer to its limit.
  Layout View = withoutAxes(Whole);
  for (std::size_t Each = 0; Each < Whole.Extents.size(); ++Each) {
    if (Each == Axis)
      appendAxis(View, Count, Whole.Steps[Each] * Length);
    else if (Whole.Extents[Each] != 1)
      appendAxis(View, Whole.Extents[Each], Whole.Steps[Each]);
  }
  appendAxis(View, Length, Whole.Steps[Axis]);
  return makeView(std::move(A), std::move(View));
}

/// The last element of each of the first `Count` splits.
Array viewEnds(Array A, std::size_t Axis, const Shape &Extents,
               std::int64_t Length) {
  Layout View = getLayout(A);
  View.Extents = Extents;
  View.Offset += View.Steps[Axis] * (Length - 1);
  View.Steps[Axis] *= Length;
  return makeView(std::move(A), std::move(View));
}

Array makeCarry(std::string_view Operation, const ScanRule &Rule,
                const Input &Source, std::size_t Axis, std::int64_t Length) {
  const Shape &Whole = peekShape(Source.Value);
  std::int64_t Count = (Whole[Axis] - 1) / Length;
  Shape Extents;
  for (std::size_t Each = 0; Each < Whole.size(); ++Each)
    Extents.push_back(Each == Axis ? Count : Whole[Each]);

  Array Parts = viewSplits(Source.Value, Axis, Count, Length);
  AxisMask Within = AxisMask{1} << (Parts.getRank() - 1);
  ScanRule Shorter{Rule.Op, Rule.Combine};
  ReduceOp Op = Rule.Op;
  if (Op == ReduceOp::KeyedSum) {
    Op = ReduceOp::Sum;
    Shorter.Keys = viewEnds(Rule.Keys, Axis, Extents, Length);
    Array Keys = viewSplits(Rule.Keys, Axis, Count, Length);
    Array IsInLastRun = equal(Keys, Keys(Ellipsis, Slice(-1, None)));
    Parts = where(std::move(IsInLastRun), std::move(Parts), false);
  }
  Input Each = Input::of(std::move(Parts), Source.Type);
  Array Totals = markAsPrelude(
      Rule.Combine
          ? makeCustomReduction(Operation, *Rule.Combine, std::move(Each),
                                std::nullopt, Within, false)
          : makeReduction(Operation, Op, std::move(Each), Source.Type, Within,
                          false));
  Totals = makeView(std::move(Totals), Layout::packed(Extents, Source.Type));
  return makeScan(Operation, std::move(Shorter),
                  Input::of(std::move(Totals), Source.Type), Axis)
      .Running;
}

} // namespace

Array markAsPrelude(Array Reduction) {
  if (!checkOperand(Reduction)) {
    Node &Base = *ArrayAccess::getBase(Reduction);
    GraphLock Graph(*Base.Context);
    Base.IsPrelude = true;
  }
  return Reduction;
}

Scanned makeScan(std::string_view Operation, ScanRule Rule, Input Source,
                 std::size_t Axis) {
  if (Error E = checkOperand(Source.Value))
    return {makeFailed(E)};
  NodeRecipe Recipe{Node::Kind::Scan, static_cast<std::uint8_t>(Rule.Op),
                    Source.Value.getShape(), Source.Type};
  std::array<Input, 3> Inputs = {{{}, Input::constant({}, DType::Bool), {}}};
  if (Rule.Combine) {
    Inputs[1] = Input::of(traceOperation(Operation, *Rule.Combine, Source),
                          Source.Type);
    if (!Inputs[1].Value.isOK())
      return {std::move(Inputs[1].Value)};
  }
  if (Recipe.Extents[Axis] == 1 || Source.Value.getSize() == 0)
    return {makeCopy(Operation, std::move(Source.Value), Source.Type)};

  Scanned Result;
  std::int64_t Length =
      findScanSplit(Recipe.Extents, Axis,
                    ArrayAccess::getBase(Source.Value)->Context->Target);
  if (Length < Recipe.Extents[Axis]) {
    Result.Carry = makeCarry(Operation, Rule, Source, Axis, Length);
    Result.LastSplit = peekShape(*Result.Carry)[Axis] * Length;
    Inputs[2] = Input::of(*Result.Carry, Source.Type);
  }
  if (Rule.Op == ReduceOp::KeyedSum)
    Inputs[1] = Input::of(std::move(Rule.Keys), DType::Int64);
  Inputs[0] = std::move(Source);
  Result.Running =
      makePending(Operation, Recipe, {Inputs.data(), Result.Carry ? 3U : 2U},
                  [&](Node &Made) { Made.KeptRank = Axis; });
  return Result;
}

} // namespace streamexecutor::detail
