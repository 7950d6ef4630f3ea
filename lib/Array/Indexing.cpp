#include "Array/Indexing.h"

#include <algorithm>
#include <variant>

#include "Array/Handles.h"
#include "Array/Views.h"
#include "Support/Errors.h"

namespace streamexecutor {
namespace detail {
namespace {

template <typename Kind> const Kind *getIf(const Index &I) {
  return std::get_if<Kind>(&ArrayAccess::getChoice(I));
}

template <typename Kind> std::size_t countOf(std::span<const Index> Indices) {
  return std::ranges::count_if(Indices, getIf<Kind>);
}

Error appendSlice(Layout &View, const Slice &Range, std::int64_t Extent,
                  std::int64_t Step) {
  if (Range.Step == 0)
    return invalidArgument("a slice's step cannot be 0");
  bool IsForward = Range.Step > 0;
  std::int64_t Lowest = IsForward ? 0 : -1;
  std::int64_t Highest = Lowest + Extent;
  auto Resolve = [&](std::optional<std::int64_t> Bound, std::int64_t Open) {
    if (!Bound)
      return Open;
    return std::clamp(*Bound < 0 ? *Bound + Extent : *Bound, Lowest, Highest);
  };
  std::int64_t Start = Resolve(Range.Start, IsForward ? Lowest : Highest);
  std::int64_t Stop = Resolve(Range.Stop, IsForward ? Highest : Lowest);

  std::int64_t Count = 0;
  if (IsForward ? Start < Stop : Start > Stop) {
    Count = (Stop - Start + (IsForward ? -1 : 1)) / Range.Step + 1;
    View.Offset += Start * Step;
  }
  // A step that is never taken may be large enough to overflow.
  appendAxis(View, Count, Count > 1 ? Step * Range.Step : Step);
  return Error::success();
}

const Array *getArray(const Index &I) {
  const auto *Held = getIf<std::shared_ptr<const Array>>(I);
  return Held ? Held->get() : nullptr;
}

std::size_t countAxes(const Index &I) {
  if (const Array *Picker = getArray(I))
    return Picker->getDType() == DType::Bool ? Picker->getRank() : 1;
  return getIf<std::int64_t>(I) || getIf<Slice>(I);
}

Error checkPicker(const Picker &Next, const Shape &Whole) {
  SE_TRY(checkOperand(Next.Indices));
  if (!Next.isMask())
    return checkIndexType(Next.Indices);
  Shape Covered(std::span(Whole.begin() + Next.Axis, Next.AxisCount));
  if (peekShape(Next.Indices) == Covered)
    return Error::success();
  return invalidArgument("a mask of shape ", format(peekShape(Next.Indices)),
                         " does not match the extents ", format(Covered),
                         " from axis ", Next.Axis, " of shape ", format(Whole));
}

Layout insertPickedAxes(const Layout &Rest, const Layout &Whole,
                        const PickerList &Pickers) {
  Layout View = withoutAxes(Rest);
  appendAxes(View, Rest, 0, Pickers.Place);
  for (const Picker &Each : Pickers.Each)
    appendAxes(View, Whole, Each.Axis, Each.Axis + Each.AxisCount);
  appendAxes(View, Rest, Pickers.Place, Rest.Extents.size());
  return View;
}

/// NumPy puts the axes that arrays pick first, unless all the arrays and the
/// integers stand side by side.
bool arePickersAdjacent(std::span<const Index> Indices) {
  auto Picks = [](const Index &I) {
    return getArray(I) || getIf<std::int64_t>(I);
  };
  auto Run = std::ranges::find_if(Indices, Picks);
  return std::none_of(std::find_if_not(Run, Indices.end(), Picks),
                      Indices.end(), Picks);
}

} // namespace

Error checkIndexType(const Array &Indices) {
  SE_TRY(checkOperand(Indices));
  if (isInteger(Indices.getDType()))
    return Error::success();
  return invalidArgument("indices must be integers, not ",
                         getName(Indices.getDType()),
                         "; convert them with astype");
}

Error applyIndices(Layout &Whole, std::span<const Index> Indices,
                   PickerList &Found) {
  std::size_t Rank = Whole.Extents.size();
  std::size_t Named = 0;
  for (const Index &I : Indices)
    Named += countAxes(I);
  if (Named > Rank)
    return invalidArgument("too many indices: ", Named, " for shape ",
                           format(Whole.Extents));
  if (countOf<EllipsisTag>(Indices) > 1)
    return invalidArgument("there can be only one Ellipsis");

  Layout View = withoutAxes(Whole);
  std::size_t Axis = 0;
  auto KeepAxesUpTo = [&](std::size_t End) {
    for (; Axis < End; ++Axis)
      appendAxis(View, Whole.Extents[Axis], Whole.Steps[Axis]);
  };
  for (const Index &I : Indices) {
    std::int64_t Extent = Whole.Extents[Axis];
    if (const auto *Position = getIf<std::int64_t>(I)) {
      if (*Position < -Extent || *Position >= Extent)
        return outOfRange(*Position, " is out of range for axis ", Axis,
                          " of shape ", format(Whole.Extents));
      View.Offset +=
          (*Position < 0 ? *Position + Extent : *Position) * Whole.Steps[Axis];
      ++Axis;
    } else if (const auto *Range = getIf<Slice>(I)) {
      SE_TRY(appendSlice(View, *Range, Extent, Whole.Steps[Axis]));
      ++Axis;
    } else if (getIf<NewAxisTag>(I)) {
      appendAxis(View, 1, 0);
    } else if (const Array *Positions = getArray(I)) {
      Found.Each.push_back({*Positions, countAxes(I), Axis});
      SE_TRY(checkPicker(Found.Each.back(), Whole.Extents));
      Found.Place = arePickersAdjacent(Indices) ? View.Extents.size() : 0;
      Axis += countAxes(I);
    } else {
      KeepAxesUpTo(Axis + Rank - Named);
    }
  }
  KeepAxesUpTo(Rank);
  Whole = Found.Each.empty() ? std::move(View)
                             : insertPickedAxes(View, Whole, Found);
  return Error::success();
}

} // namespace detail

Index::Index(Array Positions)
    : Choice(std::make_shared<const Array>(std::move(Positions))) {}

Index::Index(SelectedArray Positions) : Index(Array(std::move(Positions))) {}

IndexedArray Array::index(Array Whole, std::span<const Index> Indices) {
  return IndexedArray(
      detail::changeLayout("index", std::move(Whole), [&](detail::Layout &L) {
        detail::PickerList Unused;
        return detail::applyIndices(L, Indices, Unused);
      }));
}

} // namespace streamexecutor
