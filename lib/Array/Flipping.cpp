/// \file
/// flipInPlace, which swaps the two halves piece by piece.

#include <cstdlib>
#include <numeric>

#include "Array/Arguments.h"
#include "Array/Composing.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Rearranging.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

constexpr std::string_view Operation = "flipInPlace";
constexpr std::int64_t ScratchBytes = std::int64_t{16} << 20;

Error copyInto(const Array &Destination, Array Source) {
  write(Operation, Destination,
        Input::of(std::move(Source), Destination.getDType()));
  return Destination.getStatus();
}

/// The axis with the longest step, so that its halves lie apart in memory.
std::size_t findOutermostAxis(const Layout &L) {
  auto GetStep = [&](std::size_t Axis) {
    return L.Extents[Axis] > 1 ? std::abs(L.Steps[Axis]) : -1;
  };
  std::size_t Best = 0;
  for (std::size_t Axis = 1; Axis < L.Extents.size(); ++Axis)
    Best = GetStep(Axis) > GetStep(Best) ? Axis : Best;
  return Best;
}

/// Both go through the scratch memory. Written directly, one that interleaves
/// with the other would need a temporary, and running out of memory for that
/// would leave the array half flipped.
Error swapElements(const Array &One, const Array &Other, const Array &Scratch) {
  const Shape &Extents = peekShape(One);
  std::int64_t Count = One.getSize();
  std::int64_t Room = Scratch.getSize() / 2;
  if (Count > Room) {
    std::size_t Axis = findOutermostAxis(getLayout(One));
    std::int64_t Extent = Extents[Axis];
    std::int64_t Length = std::max<std::int64_t>(Room / (Count / Extent), 1);
    for (std::int64_t Start = 0; Start < Extent; Start += Length) {
      std::int64_t Taken = std::min(Length, Extent - Start);
      SE_TRY(swapElements(sliceAxis(One, Axis, Start, Taken),
                          sliceAxis(Other, Axis, Start, Taken), Scratch));
    }
    return Error::success();
  }
  Array OfOne = reshape(sliceAxis(Scratch, 0, 0, Count), Extents);
  Array OfOther = reshape(sliceAxis(Scratch, 0, Room, Count), Extents);
  SE_TRY(copyInto(OfOne, One));
  SE_TRY(copyInto(OfOther, Other));
  SE_TRY(copyInto(One, std::move(OfOther)));
  return copyInto(Other, std::move(OfOne));
}

Error flipAxes(Array A, const AxisList &Axes) {
  SE_TRY(A.getStatus());
  Expected<AxisMask> Mask = resolveAxes(Axes, A.getRank());
  if (!Mask)
    return withContext(Operation, Mask.takeError());
  DType Type = A.getDType();
  auto Room = ScratchBytes / static_cast<std::int64_t>(getByteCount(Type));
  // The plain write also gives a read-only view its refusal.
  if (A.getSize() <= Room || getLayout(A).IsReadOnly)
    return copyInto(A, flip(A, Axes));

  Array Scratch = makeUninitialized(Operation, Room, Type, A.getDevice());
  for (std::size_t Axis = 0; Axis < peekShape(A).size(); ++Axis) {
    std::int64_t Extent = peekShape(A)[Axis];
    if (!hasAxis(*Mask, Axis) || Extent == 1)
      continue;
    std::int64_t Half = Extent / 2;
    SE_TRY(swapElements(sliceAxis(A, Axis, 0, Half),
                        sliceAxis(flip(A, Axes), Axis, 0, Half), Scratch));
    if (Extent % 2 == 0)
      break;
    // The middle has yet to be flipped along the other axes.
    A = sliceAxis(std::move(A), Axis, Half, 1);
  }
  return Error::success();
}

} // namespace

Error flipInPlace(const Array &A) {
  std::vector<int> Axes(A.getRank());
  std::iota(Axes.begin(), Axes.end(), 0);
  return flipInPlace(A, Axes);
}

Error flipInPlace(const Array &A, const AxisList &Axes) {
  Error Failure = flipAxes(A, Axes);
  if (Failure)
    refuseWrite(A, Failure);
  return Failure;
}

} // namespace streamexecutor
