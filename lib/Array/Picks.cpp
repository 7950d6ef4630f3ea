#include "Array/Picks.h"

#include <bit>

#include "Array/Arguments.h"
#include "Array/Check.h"
#include "Array/Handles.h"
#include "Array/Indexing.h"
#include "Array/Views.h"
#include "Support/Errors.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::detail {

static Error describeBadIndex(std::string Index, std::int64_t Extent,
                              std::optional<std::size_t> Axis) {
  return outOfRange("index ", Index, " is out of range for ",
                    Axis ? concat("axis ", *Axis, " of extent ", Extent)
                         : concat(Extent, " elements"));
}

Array PickBuilder::check(Array Indices, std::int64_t Extent,
                         std::optional<std::size_t> Axis) {
  if (Error E = checkOperand(Indices))
    return Indices;
  if (Error E = checkIndexType(Indices))
    return makeFailed(Operation, E);
  if (Extent == 0 && !IfNotEmpty)
    IfNotEmpty = outOfRange("cannot pick from ",
                            Axis ? concat("axis ", *Axis, ", of extent 0")
                                 : "an array without elements");
  bool IsSigned = isSignedInteger(Indices.getDType());
  Array Given = ensureType(std::move(Indices), DType::Int64);
  Array Wrapped = IsSigned ? where(Given < 0, Given + Extent, Given) : Given;
  // As an unsigned number, a negative one is past any end.
  Array IsBad = astype(Wrapped, DType::UInt64) >= Extent;
  FaultDescriber Describe = [=](std::int64_t Index) {
    return describeBadIndex(
        IsSigned ? concat(Index) : concat(static_cast<std::uint64_t>(Index)),
        Extent, Axis);
  };
  if (Use == Purpose::Read) {
    IsBad = makeCheck(Operation, std::move(IsBad), std::move(Given),
                      std::move(Describe));
  } else {
    Array IsSound = ~any(makeWriteCheck(Operation, Whole, IsBad,
                                        std::move(Given), std::move(Describe)));
    Made.Guard = Made.Guard ? std::move(*Made.Guard) & std::move(IsSound)
                            : std::move(IsSound);
  }
  return where(std::move(IsBad), 0, std::move(Wrapped));
}

void PickBuilder::add(Array Indices, std::int64_t Extent, std::int64_t Step) {
  if (!Failure)
    Failure = checkOperand(Indices);
  if (!Failure && Offsets &&
      !broadcastShapes(peekShape(*Offsets), peekShape(Indices)))
    Failure = withContext(Operation,
                          invalidArgument("indices of shapes ",
                                          format(peekShape(*Offsets)), " and ",
                                          format(peekShape(Indices)),
                                          " cannot be broadcast together"));
  if (Failure)
    return;
  (Step < 0 ? Made.Lowest : Made.Highest) +=
      Step * std::max<std::int64_t>(Extent - 1, 0);
  StepBits |= Step;
  if (Step != 1)
    Indices = std::move(Indices) * Step;
  Offsets =
      Offsets ? std::move(*Offsets) + std::move(Indices) : std::move(Indices);
}

void PickBuilder::add(Array Indices, const Layout &Axes) {
  // Only where axes do not continue each other is there a need to divide.
  std::int64_t Extent = 1;
  std::int64_t Step = 1;
  for (std::size_t Axis = Axes.Extents.size();
       Axis-- > 0 && countElements(Axes.Extents) > 0;) {
    if (Axes.Extents[Axis] == 1)
      continue;
    if (Extent > 1 && Axes.Steps[Axis] != Step * Extent) {
      Array Rest = floorDivide(Indices, Extent);
      add(std::move(Indices) - (Rest * Extent), Extent, Step);
      Indices = std::move(Rest);
      Extent = 1;
    }
    Step = Extent == 1 ? Axes.Steps[Axis] : Step;
    Extent *= Axes.Extents[Axis];
  }
  add(std::move(Indices), Extent, Step);
}

Expected<Picks> PickBuilder::finish(const Layout &Rest, std::size_t Place) {
  SE_TRY(Failure);
  Shape Block = Offsets->getShape();
  Layout Padded = withoutAxes(Rest);
  Shape OffsetShape;
  for (std::size_t Axis = 0; Axis <= Rest.Extents.size(); ++Axis) {
    for (std::int64_t Extent : Axis == Place ? Block : Shape()) {
      appendAxis(Padded, 1, 0);
      OffsetShape.push_back(Extent);
    }
    if (Axis < Rest.Extents.size()) {
      appendAxis(Padded, Rest.Extents[Axis], Rest.Steps[Axis]);
      OffsetShape.push_back(1);
    }
  }
  SE_TRY(withContext(Operation, checkShape(OffsetShape, DType::Int64)));
  Offsets = reshape(std::move(*Offsets), OffsetShape);
  SE_TRY_ASSIGN(Picks Result, finishAlong(Padded));
  Result.FirstAxis = Place;
  Result.AxisCount = Block.size();
  return Result;
}

Expected<Picks> PickBuilder::finishAlong(const Layout &Rest) {
  SE_TRY(checkOperand(Whole));
  SE_TRY(Failure);
  SE_TRY(checkOperand(*Offsets));
  std::optional<Shape> Extents =
      broadcastShapes(Rest.Extents, peekShape(*Offsets));
  if (!Extents)
    return withContext(Operation, invalidArgument("indices of shape ",
                                                  format(peekShape(*Offsets)),
                                                  " do not fit shape ",
                                                  format(peekShape(Whole))));
  SE_TRY(withContext(Operation, checkShape(*Extents, Rest.Type)));
  if (Offsets->getSize() > 0)
    SE_TRY(withContext(Operation, IfNotEmpty));
  Made.Origin = makeView(std::move(Whole), *Rest.broadcastTo(*Extents));
  Made.Offsets = std::move(*Offsets);
  Made.AxisCount = Extents->size();
  // No access is wider than 64 elements.
  Made.Granule = std::countr_zero(StepBits | 64);
  return std::move(Made);
}

bool variesWithPicks(const Array &Operand, const Picks &Chosen) {
  Layout Own = getLayout(Operand);
  std::size_t Rank = Chosen.Origin.getRank();
  for (std::size_t Axis = Chosen.FirstAxis;
       Axis < Chosen.FirstAxis + Chosen.AxisCount; ++Axis) {
    if (Rank - Axis > Own.Extents.size())
      continue;
    std::size_t Aligned = Own.Extents.size() - (Rank - Axis);
    if (Own.Extents[Aligned] != 1 && Own.Steps[Aligned] != 0)
      return true;
  }
  return false;
}

} // namespace streamexecutor::detail
