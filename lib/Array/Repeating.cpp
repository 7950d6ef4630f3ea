/// \file
/// roll, tile and repeat.

#include <algorithm>

#include "Array/Arguments.h"
#include "Array/AxisMaps.h"
#include "Array/Composing.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Indexing.h"
#include "streamexecutor/array/Rearranging.h"
#include "streamexecutor/array/Scans.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

Expected<Array> rollAxes(Array A, const Shape &Shifts, const AxisList &Axes) {
  if (Shifts.size() != Axes.size() && Shifts.size() != 1 && Axes.size() != 1)
    return invalidArgument("shifts ", format(Shifts), " and axes ",
                           format(Axes), " differ in length");
  Shape Extents = A.getShape();
  bool IsEmpty = A.getSize() == 0;
  // The position that the first element of each axis reads.
  std::array<std::uint64_t, MaxRank> Starts = {};
  std::size_t Pairs = Axes.size() == 1 ? Shifts.size() : Axes.size();
  for (std::size_t I = 0; I < Pairs; ++I) {
    SE_TRY_ASSIGN(std::size_t Axis,
                  resolveAxis(Axes[I % Axes.size()], Extents.size()));
    std::int64_t Extent = IsEmpty ? 1 : Extents[Axis];
    std::int64_t Shift = Shifts[I % Shifts.size()] % Extent;
    Starts[Axis] += Shift > 0 ? Extent - Shift : -Shift;
    Starts[Axis] %= Extent;
  }
  AxisMaps Maps("roll", std::move(A));
  for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
    if (auto Start = static_cast<std::int64_t>(Starts[Axis]))
      Maps.set(Axis, Maps.cycle(Axis, Extents[Axis], Start, Extents[Axis]));
  return std::move(Maps).read();
}

Expected<std::int64_t> multiplyExtent(std::int64_t Extent, std::int64_t Count) {
  if (Count < 0)
    return invalidArgument("the count ", Count, " is negative");
  std::int64_t Product = 0;
  if (__builtin_mul_overflow(Extent, Count, &Product))
    return invalidArgument(Count, " times an extent of ", Extent,
                           " is too large");
  return Product;
}

Expected<Array> tileAxes(Array A, const Shape &Counts) {
  std::size_t Rank = std::max(Counts.size(), peekShape(A).size());
  auto GetAligned = [&](const Shape &List, std::size_t Axis) {
    return Axis + List.size() < Rank ? 1 : List[Axis + List.size() - Rank];
  };
  Shape Tiled;
  // An axis of extent 1 needs only a broadcast.
  Shape Stretched;
  for (std::size_t Axis = 0; Axis < Rank; ++Axis) {
    std::int64_t Extent = GetAligned(peekShape(A), Axis);
    SE_TRY_ASSIGN(std::int64_t Total,
                  multiplyExtent(Extent, GetAligned(Counts, Axis)));
    Tiled.push_back(Total);
    Stretched.push_back(Extent == 1 ? Total : Extent);
  }
  SE_TRY(checkShape(Tiled, A.getDType()));
  if (countElements(Tiled) == 0)
    return fullBeside("tile", A, Tiled, 0, A.getDType());
  AxisMaps Maps("tile", broadcastTo(std::move(A), Stretched));
  for (std::size_t Axis = 0; Axis < Rank; ++Axis)
    if (Tiled[Axis] != Stretched[Axis])
      Maps.set(Axis, Maps.cycle(Axis, Tiled[Axis], 0, Stretched[Axis]));
  return std::move(Maps).read();
}

/// One call's array and checked axis.
class Repetition {
public:
  static Expected<Repetition> begin(Array A, OptionalAxis Axis) {
    if (!Axis.Value || A.getRank() == 0)
      A = reshape(std::move(A), -1);
    SE_TRY_ASSIGN(std::size_t Resolved,
                  resolveAxis(Axis.Value.value_or(0), A.getRank()));
    return Repetition(std::move(A), Resolved);
  }

  Expected<Array> byList(const Shape &Counts) {
    if (Counts.size() == 1)
      return byCount(Counts[0]);
    SE_TRY(checkLength(static_cast<std::int64_t>(Counts.size())));
    std::vector<std::int64_t> Ends;
    std::int64_t Total = 0;
    for (std::int64_t Count : Counts) {
      if (Count < 0 || __builtin_add_overflow(Total, Count, &Total))
        return refuseCounts(Count);
      Ends.push_back(Total);
    }
    return byEnds(makeFromHost("repeat", Ends.data(), Extent, DType::Int64,
                               Source.getDevice()),
                  Total);
  }

  Expected<Array> byArray(Array Counts) {
    DType Type = Counts.getDType();
    if (isInexact(Type) || Counts.getRank() > 1)
      return invalidArgument("the counts must be integers along one axis, not ",
                             getName(Type), " of shape ",
                             format(peekShape(Counts)));
    if (Counts.getSize() == 0)
      return byList({});
    if (Counts.getSize() == 1) {
      Expected<std::int64_t> Count = Counts.item<std::int64_t>();
      return Count ? byCount(*Count) : makeFailed(Count.takeError());
    }
    SE_TRY(checkLength(Counts.getSize()));
    makeRepeatable(Counts);
    Array Ends = cumsum(Counts, 0, DType::Int64);
    Expected<std::vector<std::int64_t>> Found =
        stack({min(ensureType(std::move(Counts), DType::Int64)), min(Ends),
               Ends(-1)})
            .toVector<std::int64_t>();
    if (!Found)
      return makeFailed(Found.takeError());
    std::int64_t LeastCount = (*Found)[0];
    // The first sum to overflow is negative.
    if (LeastCount < 0 || (*Found)[1] < 0)
      return refuseCounts(LeastCount);
    return byEnds(std::move(Ends), Found->back());
  }

private:
  Repetition(Array A, std::size_t Axis)
      : Source(std::move(A)), Axis(Axis), Extent(peekShape(Source)[Axis]) {}

  static Error refuseCounts(std::int64_t Count) {
    return Count < 0 ? invalidArgument("the count ", Count, " is negative")
                     : invalidArgument("the sum of the counts is too large");
  }

  Error checkLength(std::int64_t Length) const {
    if (Length == Extent)
      return Error::success();
    return invalidArgument("there are ", Length, " counts for axis ", Axis,
                           " of shape ", format(peekShape(Source)));
  }

  Expected<Array> byCount(std::int64_t Count) {
    SE_TRY_ASSIGN(std::int64_t Total, multiplyExtent(Extent, Count));
    return read(Total, [&](Array Positions) {
      return AxisMaps::divide(std::move(Positions), Count);
    });
  }

  /// `Ends` holds the running sum of the counts.
  Expected<Array> byEnds(Array Ends, std::int64_t Total) {
    return read(Total, [&](Array Positions) {
      return searchsorted(std::move(Ends), std::move(Positions), Side::Right);
    });
  }

  Expected<Array> read(std::int64_t Total,
                       absl::FunctionRef<Array(Array)> Map) {
    Shape Extents = replaceExtent(peekShape(Source), Axis, Total);
    DType Type = Source.getDType();
    SE_TRY(checkShape(Extents, Type));
    if (countElements(Extents) == 0)
      return fullBeside("repeat", Source, Extents, 0, Type);
    if (Extent == 1)
      return copy(broadcastTo(std::move(Source), Extents));
    AxisMaps Maps("repeat", std::move(Source));
    Maps.set(Axis, Map(Maps.count(Axis, Total, 0)));
    return std::move(Maps).read();
  }

  Array Source;
  std::size_t Axis;
  std::int64_t Extent;
};

} // namespace

Array roll(Array A, const Shape &Shifts, NoneTag /*Axes*/) {
  Shape Extents = A.getShape();
  return reshape(roll(reshape(std::move(A), -1), Shifts, 0), Extents);
}

Array roll(Array A, const Shape &Shifts, const AxisList &Axes) {
  return compose("roll", A,
                 [&] { return rollAxes(std::move(A), Shifts, Axes); });
}

Array tile(Array A, const Shape &Counts) {
  return compose("tile", A, [&] { return tileAxes(std::move(A), Counts); });
}

Array repeat(Array A, const Shape &Counts, OptionalAxis Axis) {
  return compose("repeat", A, [&]() -> Expected<Array> {
    SE_TRY_ASSIGN(Repetition R, Repetition::begin(std::move(A), Axis));
    return R.byList(Counts);
  });
}

Array repeat(Array A, Array Counts, OptionalAxis Axis) {
  if (Error E = checkTogether("repeat", A, Counts))
    return makeFailed(E);
  return compose("repeat", A, [&]() -> Expected<Array> {
    SE_TRY_ASSIGN(Repetition R, Repetition::begin(std::move(A), Axis));
    return R.byArray(std::move(Counts));
  });
}

} // namespace streamexecutor
