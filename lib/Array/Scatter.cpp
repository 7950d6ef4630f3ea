/// \file
/// Where indices may repeat, the outcome never depends on which thread comes
/// first: either integers are added, or a stable sort brings equal ones
/// together.

#include "Array/Scatter.h"
#include "Array/Handles.h"

#include "Array/Arguments.h"
#include "Array/ExactSums.h"
#include "Array/Gather.h"
#include "Array/Picks.h"
#include "Array/Promotion.h"
#include "Array/ScanGraph.h"
#include "Array/Sort.h"
#include "Array/Views.h"
#include "Array/Write.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::detail {
namespace {

/// Whether each offset picks one element, and not a row of them.
bool picksSingly(const Picks &To) {
  const Layout Origin = getLayout(To.Origin);
  for (std::size_t Axis = 0; Axis < Origin.Extents.size(); ++Axis)
    if (Origin.Extents[Axis] > 1 && Origin.Steps[Axis] != 0)
      return false;
  return To.Offsets.getSize() == To.Origin.getSize();
}

Error writePicks(std::string_view Operation, Picks To, Input Source,
                 Port::Kind Role) {
  Scattering How{Role, To.Granule};
  if (Role == Port::Kind::ScatterAtomic && To.Lowest == 0 && To.Granule == 0 &&
      picksSingly(To))
    How.Bins = To.Highest + 1;
  DType OffsetType = To.Offsets.getDType();
  return writeScattered(Operation, To.Origin, std::move(Source),
                        Input::of(std::move(To.Offsets), OffsetType),
                        To.Guard ? Input::of(std::move(*To.Guard), DType::Bool)
                                 : Input::constant({1}, DType::Bool),
                        How);
}

void narrowGuard(Picks &To, Array Holds) {
  To.Guard =
      To.Guard ? std::move(*To.Guard) & std::move(Holds) : std::move(Holds);
}

/// Keys number the offsets that picks can have, from 0.
Array getKeys(const Picks &To) {
  return (To.Offsets - To.Lowest) >> To.Granule;
}

Array getOffsets(const Picks &To, const Array &Keys) {
  return (Keys << To.Granule) + To.Lowest;
}

/// It is also the key, in a sort, of a pick that its guard leaves out.
std::int64_t countKeys(const Picks &To) {
  return ((To.Highest - To.Lowest) >> To.Granule) + 1;
}

/// Takes in a guard that varies, and leaves one that does not.
Sorted sortPicks(std::string_view Operation, Picks &To) {
  Array Keys = getKeys(To);
  if (To.Guard && To.Guard->getRank() > 0)
    Keys = where(*To.Guard, std::move(Keys), countKeys(To));
  return argsortBelow(Operation, ravel(std::move(Keys)), countKeys(To) + 1);
}

/// Guards out each pick that a later one repeats.
Error keepLast(std::string_view Operation, Picks &To) {
  auto [Keys, Positions] = sortPicks(Operation, To);
  SE_TRY(checkOperand(Keys));
  Device On = Keys.getDevice();
  Array IsLast = makeConstant(Operation, Keys.getShape(), DType::Bool, {1}, On);
  Slice Earlier(None, -1);
  Array Losers = where(Keys(Earlier) == Keys(Slice(1, None)),
                       std::move(Positions)(Earlier), -1);
  Keys = {};
  SE_TRY(scatterUnchecked(Operation, IsLast, std::move(Losers), 0,
                          makeConstant(Operation, {}, DType::Bool, {}, On),
                          ScatterMode::Distinct));
  narrowGuard(To, reshape(std::move(IsLast), To.Offsets.getShape()));
  return Error::success();
}

/// Joins the picked axes into one.
Shape flattenPicks(const Shape &Extents, const Picks &To) {
  Shape Flat;
  for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
    if (Axis == To.FirstAxis)
      Flat.push_back(To.Offsets.getSize());
    else if (Axis < To.FirstAxis || Axis >= To.FirstAxis + To.AxisCount)
      Flat.push_back(Extents[Axis]);
  return Flat;
}

/// Sums each run of equal picks with a scan, and leaves the last of each run.
Array sumRepeats(std::string_view Operation, Picks &To, Array Values,
                 DType Type) {
  Shape Extents = flattenPicks(To.Origin.getShape(), To);
  Shape OffsetShape = flattenPicks(To.Offsets.getShape(), To);
  bool Varies = variesWithPicks(Values, To);
  auto [Keys, Positions] = sortPicks(Operation, To);
  if (checkOperand(Keys))
    return std::move(Keys);
  Values = reshape(stretch(Operation, std::move(Values), To.Origin.getShape()),
                   Extents);
  if (Varies) {
    Values = takeUnchecked(Operation, std::move(Values), std::move(Positions),
                           To.FirstAxis);
    // A long scan reads twice, which is dear for single elements at random.
    if (Extents[-1] == Keys.getSize())
      if (Error E = eval(Values))
        return makeFailed(E);
  }

  std::int64_t Count = Keys.getSize();
  Array Next = makePositions(Operation, {Count}, Keys.getDevice()) + 1;
  Array IsLast =
      (Next == Count) |
      (Keys != takeUnchecked(Operation, Keys, minimum(Next, Count - 1), 0));
  if (To.Guard && To.Guard->getRank() > 0)
    To.Guard.reset();
  narrowGuard(
      To, reshape(std::move(IsLast) & (Keys != countKeys(To)), OffsetShape));
  Keys = reshape(std::move(Keys), OffsetShape);
  To.Origin = reshape(std::move(To.Origin), Extents);
  To.Offsets = getOffsets(To, Keys);
  return makeScan(Operation,
                  {ReduceOp::KeyedSum, nullptr,
                   stretch(Operation, std::move(Keys), Extents)},
                  Input::of(std::move(Values), Type), To.FirstAxis)
      .Running;
}

/// The same without a sort. It leaves one pick for each key that has a total.
Array sumForEachKey(std::string_view Operation, Picks &To, Array Values) {
  const std::int64_t Count = countKeys(To);
  Layout Each = getLayout(To.Origin);
  Array Totals = sumExactly(
      Operation, To.Guard ? where(*To.Guard, getKeys(To), -1) : getKeys(To),
      stretch(Operation, ensureType(std::move(Values), DType::Float32),
              Each.Extents),
      Count);
  Each.Extents = {Count};
  Each.Steps = {0};
  To.Offsets =
      getOffsets(To, makePositions(Operation, {Count}, To.Origin.getDevice()));
  To.Origin = makeView(std::move(To.Origin), std::move(Each));
  To.Guard = Totals != 0;
  return Totals;
}

Error addPicks(std::string_view Operation, Picks To, Input Source) {
  DType Type = To.Origin.getDType();
  if (isInteger(Type) && getByteCount(Type) >= 4)
    return writePicks(Operation, std::move(To), std::move(Source),
                      Port::Kind::ScatterAtomic);
  Array Values = Source.IsConstant
                     ? makeConstant(Operation, {}, Type, Source.Bits,
                                    To.Origin.getDevice())
                     : ensureType(std::move(Source.Value), Type);
  Type = getAccumulator(Type);
  while (Values.getRank() > To.Origin.getRank() && peekShape(Values)[0] == 1)
    Values = std::move(Values)(0);
  if (Type == DType::Float32 && picksSingly(To) &&
      canSumExactly(To.Origin.getDevice(), To.Origin.getSize(),
                    countKeys(To))) {
    Values = sumForEachKey(Operation, To, std::move(Values));
    Type = DType::Float64;
  } else if (To.Offsets.getSize() > 1 && To.Origin.getSize() > 0) {
    Values = sumRepeats(Operation, To, std::move(Values), Type);
  }
  return writePicks(Operation, std::move(To),
                    Input::of(std::move(Values), Type),
                    Port::Kind::ScatterUpdate);
}

Error tryScatter(std::string_view Operation, Expected<Picks> To, Input Source,
                 ScatterMode Mode) {
  if (!To)
    return To.takeError();
  if (!Source.IsConstant)
    SE_TRY(checkOperand(Source.Value));
  if (Mode == ScatterMode::Add)
    return addPicks(Operation, std::move(*To), std::move(Source));
  if (Mode == ScatterMode::Last && !Source.IsConstant &&
      To->Offsets.getSize() > 1 && To->Origin.getSize() > 0 &&
      variesWithPicks(Source.Value, *To))
    SE_TRY(keepLast(Operation, *To));
  return writePicks(Operation, std::move(*To), std::move(Source),
                    Port::Kind::Scatter);
}

} // namespace

Error scatter(std::string_view Operation, const Array &Destination,
              Expected<Picks> To, Input Source, ScatterMode Mode) {
  Error Refusal = tryScatter(Operation, std::move(To), std::move(Source), Mode);
  if (Refusal)
    refuseWrite(Destination, Refusal);
  return Refusal;
}

Error scatterUnchecked(std::string_view Operation, const Array &Destination,
                       Array Indices, std::size_t Axis, Array Values,
                       ScatterMode Mode) {
  SE_TRY(checkOperand(Destination));
  Layout Whole = getLayout(Destination);
  PickBuilder Builder(Operation, Destination, PickBuilder::Purpose::Write);
  makeRepeatable(Indices);
  Array IsWanted = Indices >= 0;
  Builder.add(std::move(Indices), Whole.Extents[Axis], Whole.Steps[Axis]);
  Expected<Picks> To = Builder.finish(withoutAxes(Whole, Axis, 1), Axis);
  if (To)
    To->Guard = reshape(std::move(IsWanted), To->Offsets.getShape());
  return scatter(Operation, Destination, std::move(To),
                 Input::of(std::move(Values), Whole.Type), Mode);
}

Array compact(std::string_view Operation, Array Values, Array Mask) {
  for (const Array *Operand : {&Values, &Mask})
    if (Error E = checkOperand(*Operand))
      return makeFailed(E);
  DType Type = Values.getDType();
  Values = ravel(std::move(Values));
  Mask = ravel(std::move(Mask));
  std::int64_t Size = Mask.getSize();
  if (Size == 0)
    return makeCopy(Operation, std::move(Values), Type);

  makeRepeatable(Mask);
  DType Counter = Size <= INT32_MAX ? DType::Int32 : DType::Int64;
  Scanned Ranks =
      makeScan(Operation, {ReduceOp::Sum}, Input::of(Mask, Counter), 0);
  Array Total = markAsPrelude(sum(Mask(Slice(Ranks.LastSplit, None)), Counter));
  if (Ranks.Carry)
    Total = std::move(Total) + std::move(*Ranks.Carry)(-1);
  Expected<std::int64_t> Count = Total.item<std::int64_t>();
  if (!Count)
    return makeFailed(Count.takeError());

  // Even a pass that finds nothing makes the operands' checks.
  Array Found = makeUninitialized(
      Operation, {std::max<std::int64_t>(*Count, 1)}, Type, Mask.getDevice());
  // The bound matters only if shared memory is changed between the passes.
  Mask = std::move(Mask) & (Ranks.Running <= *Count);
  Picks To{makeView(Found, {{Size}, {0}, 0, Type}),
           std::move(Ranks.Running) - 1, std::move(Mask)};
  if (Error E =
          writePicks(Operation, std::move(To),
                     Input::of(std::move(Values), Type), Port::Kind::Scatter))
    return makeFailed(E);
  return *Count ? Found : Array(Found(Slice(0, 0)));
}

} // namespace streamexecutor::detail
