#include "Array/Selection.h"

#include "Array/Apply.h"
#include "Array/Context.h"
#include "Array/Gather.h"
#include "Array/Handles.h"
#include "Array/Views.h"
#include "Array/Write.h"
#include "streamexecutor/Array.h"

namespace streamexecutor {
namespace detail {
namespace {

constexpr std::string_view Reading = "index";

/// Whether a pending copy still reads the storage that `Original` views.
bool isUnchanged(const Array &Original, const Array &Copy) {
  if (checkOperand(Original) || checkOperand(Copy))
    return false;
  const Node &Pending = *ArrayAccess::getBase(Copy);
  GraphLock Graph(*Pending.Context);
  return Pending.hasOperands() &&
         Pending.Edges[0].Base == ArrayAccess::getBase(Original);
}

} // namespace

Selection::Selection(Array Indexed, std::span<const Index> Indices)
    : View(changeLayout(Reading, std::move(Indexed), [&](Layout &L) {
        return applyIndices(L, Indices, Pickers);
      })) {
  if (checkOperand(View))
    Pickers.Each.clear();
  if (Pickers.Each.empty())
    return;
  Frozen.push_back(copy(View));
  for (const Picker &Each : Pickers.Each)
    Frozen.push_back(copy(Each.Indices));
}

Expected<Picks> Selection::pick(std::string_view Operation, Array From,
                                PickBuilder::Purpose Use) {
  SE_TRY(checkOperand(From));
  Layout Whole = getLayout(From);
  PickBuilder Builder(Operation, std::move(From), Use);
  std::size_t Axis = Pickers.Place;
  for (Picker &Each : Pickers.Each) {
    Layout Axes;
    appendAxes(Axes, Whole, Axis, Axis + Each.AxisCount);
    Axis += Each.AxisCount;
    Builder.add(Each.isMask() ? flatnonzero(std::move(Each.Indices))
                              : Builder.check(std::move(Each.Indices),
                                              Axes.Extents[0], Each.Axis),
                Axes);
  }
  return Builder.finish(withoutAxes(Whole, Pickers.Place, Axis - Pickers.Place),
                        Pickers.Place);
}

void Selection::thaw() {
  for (std::size_t I = 0; I < Frozen.size(); ++I) {
    Array &Original = I ? Pickers.Each[I - 1].Indices : View;
    if (!isUnchanged(Original, Frozen[I]))
      Original = std::move(Frozen[I]);
  }
  Frozen.clear();
}

Array Selection::compute() {
  thaw();
  if (Pickers.Each.empty())
    return std::move(View);
  if (isMasked() && Pickers.Each[0].Indices.getRank() == View.getRank())
    return compact(Reading, std::move(View),
                   std::move(Pickers.Each[0].Indices));
  return gather(Reading,
                pick(Reading, std::move(View), PickBuilder::Purpose::Read));
}

const Array &Selection::read() {
  std::call_once(IsRead, [&] { Elements = compute(); });
  return *Elements;
}

Array Selection::release() {
  read();
  return std::move(*Elements);
}

ArrayOrScalar Selection::spread(std::string_view Operation,
                                ArrayOrScalar Operand) const {
  const Array &Mask = Pickers.Each[0].Indices;
  Array *Values = ArrayAccess::getArray(Operand);
  auto AxesAfter = View.getRank() - Mask.getRank() -
                   static_cast<std::int64_t>(Pickers.Place);
  if (!Values || Values->getRank() <= AxesAfter)
    return Operand;
  std::size_t Axis = Values->getRank() - AxesAfter - 1;
  std::int64_t Extent = peekShape(*Values)[Axis];
  if (Extent == 1)
    return changeLayout(Operation, std::move(*Values), [&](Layout &L) {
      Layout Whole = std::exchange(L, withoutAxes(L));
      appendAxes(L, Whole, 0, Axis);
      for (std::int64_t Added = 0; Added < Mask.getRank(); ++Added)
        appendAxis(L, 1, 0);
      appendAxes(L, Whole, Axis + 1, Whole.Extents.size());
      return Error::success();
    });

  makeRepeatable(Mask);
  Expected<std::int64_t> Count = countNonzero(Mask).item<std::int64_t>();
  if (!Count)
    return makeFailed(Count.takeError());
  if (*Count != Extent)
    return makeFailed(Operation,
                      invalidArgument("the mask picks ", *Count,
                                      " elements, but the values have shape ",
                                      format(peekShape(*Values))));
  if (Extent == 0)
    return makeConstant(Operation, {}, Values->getDType(), {},
                        Mask.getDevice());
  DType Counter = Extent <= INT32_MAX ? DType::Int32 : DType::Int64;
  Array Ranks = reshape(cumsum(Mask, None, Counter), Mask.getShape());
  return takeUnchecked(
      Operation, std::move(*Values),
      clip(astype(std::move(Ranks), DType::Int64) - 1, 0, Extent - 1), Axis);
}

void Selection::writeMasked(std::string_view Operation, Input Source) {
  Array Mask = std::move(Pickers.Each[0].Indices);
  bool IsWhole = Mask.getRank() == View.getRank();
  Mask = changeLayout(Operation, std::move(Mask), [&](Layout &L) {
    while (std::cmp_less(Pickers.Place + L.Extents.size(), View.getRank()))
      appendAxis(L, 1, 0);
    return Error::success();
  });
  DType Type = View.getDType();
  Input Condition = Input::of(std::move(Mask), DType::Bool);
  // Writing whole vectors beats leaving single elements out; not so for slices.
  if (!IsWhole)
    return consumeError(writeScattered(Operation, View, std::move(Source),
                                       Input::constant({}, DType::Int64),
                                       std::move(Condition), {.Granule = 6}));
  std::array Inputs = {std::move(Condition), std::move(Source),
                       Input::of(View, Type)};
  write(Operation, View,
        Input::of(makeApply(Operation, ScalarOp::Where, Type, Inputs), Type));
}

bool Selection::prepareToWrite() {
  Frozen.clear();
  if (Elements) {
    Pickers.Each.clear();
    View = *Elements;
  }
  return !Pickers.Each.empty();
}

void Selection::assign(ArrayOrScalar Source) {
  constexpr std::string_view Name = "assign";
  if (!prepareToWrite()) {
    View.assign(std::move(Source));
  } else if (isMasked()) {
    Input Values =
        toInput(Name, spread(Name, std::move(Source)), View.getDType());
    writeMasked(Name, std::move(Values));
  } else {
    Expected<Picks> To = pick(Name, View, PickBuilder::Purpose::Write);
    Input Values = toInput(Name, std::move(Source), View.getDType());
    consumeError(scatter(Name, View, std::move(To), std::move(Values),
                         ScatterMode::Last));
  }
}

void Selection::update(std::string_view Operation, ScalarOp Op,
                       ArrayOrScalar Operand) {
  bool HasPickers = prepareToWrite();
  auto Combine = [&](Array Old) {
    return Input::of(computeUpdate(Operation, Op, std::move(Old), Operand),
                     View.getDType());
  };
  if (!HasPickers)
    return write(Operation, View, Combine(View));
  if (isMasked()) {
    Operand = spread(Operation, std::move(Operand));
    return writeMasked(Operation, Combine(View));
  }
  Expected<Picks> To = pick(Operation, View, PickBuilder::Purpose::Write);
  if (!To)
    return refuseWrite(View, To.takeError());
  // Picks of one element agree on its new value unless the operand differs.
  const Array *Values = ArrayAccess::getArray(Operand);
  ScatterMode Mode = Values && variesWithPicks(*Values, *To)
                         ? ScatterMode::Last
                         : ScatterMode::Distinct;
  Input Updated = Combine(gather(Operation, *To));
  consumeError(
      scatter(Operation, View, std::move(To), std::move(Updated), Mode));
}

std::shared_ptr<Selection> ArrayAccess::takeSelection(SelectedArray &A) {
  // One that is shared has a name elsewhere, and so is an array of its own.
  if (A.State.use_count() > 1)
    A.State->read();
  return std::move(A.State);
}

} // namespace detail

SelectedArray Array::operator()(std::span<const Index> Indices) const {
  return SelectedArray(std::make_shared<detail::Selection>(*this, Indices));
}

const Array &SelectedArray::get() const {
  static const auto *MovedFrom = new Array;
  return State ? State->read() : *MovedFrom;
}

SelectedArray::operator Array() && {
  Array Result = State.use_count() == 1 ? State->release() : get();
  State.reset();
  return Result;
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void SelectedArray::operator=(ArrayOrScalar Source) && {
  if (auto Last = detail::ArrayAccess::takeSelection(*this))
    Last->assign(std::move(Source));
}

ArrayOrScalar::ArrayOrScalar(SelectedArray Value)
    : Elements(std::move(Value)) {}

} // namespace streamexecutor
