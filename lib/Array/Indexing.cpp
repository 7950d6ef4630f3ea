#include <algorithm>
#include <variant>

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

Error applyIndices(Layout &Whole, std::span<const Index> Indices) {
  std::size_t Rank = Whole.Extents.size();
  std::size_t Named = countOf<std::int64_t>(Indices) + countOf<Slice>(Indices);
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
    } else {
      KeepAxesUpTo(Axis + Rank - Named);
    }
  }
  KeepAxesUpTo(Rank);
  Whole = std::move(View);
  return Error::success();
}

} // namespace
} // namespace detail

IndexedArray Array::index(Array Whole, std::span<const Index> Indices) {
  return IndexedArray(
      detail::changeLayout("index", std::move(Whole), [&](detail::Layout &L) {
        return detail::applyIndices(L, Indices);
      }));
}

} // namespace streamexecutor
