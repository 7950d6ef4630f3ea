/// \file
/// histogram, bincount and digitize.

#include <algorithm>
#include <cmath>

#include "Array/Arguments.h"
#include "Array/Check.h"
#include "Array/Composing.h"
#include "Array/Gather.h"
#include "Array/Scatter.h"
#include "Executor/DTypes.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Evaluation.h"
#include "streamexecutor/array/Indexing.h"
#include "streamexecutor/array/Rearranging.h"
#include "streamexecutor/array/Statistics.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

Array getLowerEdges(const Array &Edges) { return Edges(Slice(None, -1)); }
Array getUpperEdges(const Array &Edges) { return Edges(Slice(1, None)); }

/// `Value`, which now fails if the check does.
Array dependOn(Array Checked, Array Value) {
  return where(any(std::move(Checked)), false, std::move(Value));
}

Error checkReal(std::string_view What, const Array &A) {
  if (!isComplex(A.getDType()))
    return Error::success();
  return invalidArgument(What, " must be real, not ", getName(A.getDType()));
}

Error checkEdges(const Array &Edges) {
  if (Edges.getRank() != 1)
    return invalidArgument("the edges need one axis, not shape ",
                           format(peekShape(Edges)));
  return checkReal("the edges", Edges);
}

/// Its errors have their context.
Error checkSamples(std::string_view Operation, const Array &A,
                   const std::optional<Array> &Weights) {
  SE_TRY(checkTogether(Operation, A, Weights ? *Weights : A));
  if (Weights && peekShape(*Weights) != peekShape(A))
    return invalidArgument(Operation, ": the weights have shape ",
                           format(peekShape(*Weights)), ", but the array has ",
                           format(peekShape(A)));
  return withContext(Operation, checkReal("the elements", A));
}

/// Adds each weight, or 1, to the element of `Zeros` that `Bins` names, if that
/// is not negative.
Array tally(std::string_view Operation, Array Zeros, Array Bins,
            std::optional<Array> Weights) {
  if (Error E = Bins.getStatus())
    return makeFailed(E);
  if (Zeros.getSize() == 0 || Bins.getSize() == 0)
    return Zeros;
  Array Values = Weights ? std::move(*Weights)
                         : fullBeside(Operation, Zeros, {}, 1, DType::Int64);
  if (Error E = scatterUnchecked(Operation, Zeros, std::move(Bins), 0,
                                 std::move(Values), ScatterMode::Add))
    return makeFailed(E);
  return Zeros;
}

struct CheckedEdges {
  Array Edges;
  /// From makeCheck: one element for each bin, all false unless it fails.
  Array IsBad;
};

/// NumPy's linspace between two arrays of rank 0, in their type, then
/// converted.
CheckedEdges spaceEdges(const Array &Low, const Array &High, std::int64_t Bins,
                        DType Type) {
  Array Positions = makePositions("histogram", Bins + 1, Low.getDevice());
  Array Step = divide(subtract(High, Low), Bins);
  Array Spaced =
      add(multiply(astype(Positions, Low.getDType()), std::move(Step)), Low);
  Array Edges = ensureType(
      where(equal(std::move(Positions), Bins), High, std::move(Spaced)), Type);
  Array IsBad = makeCheck(
      "histogram", logicalNot(less(getLowerEdges(Edges), getUpperEdges(Edges))),
      broadcastTo(logicalAnd(isfinite(Low), isfinite(High)), Bins),
      [=](std::int64_t IsFinite) {
        if (!IsFinite)
          return invalidArgument("the elements are not all finite; give a "
                                 "range");
        return invalidArgument(getName(Type), " cannot divide the range into ",
                               Bins, " bins; use fewer, or a wider type");
      });
  return {dependOn(IsBad, std::move(Edges)), IsBad};
}

Expected<CheckedEdges> makeEqualEdges(const Array &A, std::int64_t Bins,
                                      const OptionalInterval &Range) {
  DType Type = A.getDType();
  if (Bins < 1 || Bins == INT64_MAX)
    return invalidArgument("cannot make ", Bins, " bins");
  SE_TRY(checkShape(Bins + 1, DType::Complex128));
  // Where the ends meet, NumPy moves each this far out.
  constexpr double Margin = 0.5;
  if (!Range.Ends && A.getSize() != 0) {
    Array Low = min(A);
    Array High = max(A);
    SE_TRY(eval(Low, High));
    Array IsPoint = equal(Low, High);
    return spaceEdges(where(IsPoint, subtract(Low, Margin), Low),
                      where(IsPoint, add(High, Margin), High), Bins, Type);
  }
  auto [Low, High] = Range.Ends.value_or(std::pair(0.0, 1.0));
  if (!std::isfinite(Low) || !std::isfinite(High) || Low > High)
    return invalidArgument("the range must be finite and ascend, but is from ",
                           Low, " to ", High);
  auto MakeEnd = [&](double Value) {
    return fullBeside("histogram", A, {}, Value, getWidestFloat(A));
  };
  return spaceEdges(MakeEnd(Low == High ? Low - Margin : Low),
                    MakeEnd(Low == High ? High + Margin : High), Bins, Type);
}

/// Each element's bin, or -1.
Array searchBins(Array A, const Array &Edges) {
  std::int64_t Bins = Edges.getSize() - 1;
  Array Bin = subtract(minimum(searchsorted(Edges, A, Side::Right), Bins), 1);
  return where(lessEqual(std::move(A), Edges(-1)), std::move(Bin), -1);
}

/// Whether arithmetic finds the bin or its neighbour, despite rounding.
bool canEstimateBins(DType Type, std::int64_t Bins,
                     const OptionalInterval &Range) {
  constexpr std::int64_t MostBins = 1 << 20;
  constexpr double WidestRange = 1e38;
  return !isShortFloat(Type) && Bins <= MostBins &&
         (!Range.Ends || Range.Ends->second - Range.Ends->first < WidestRange);
}

/// The same as searchBins for equal bins, in constant time.
Array estimateBins(const Array &A, const Array &Edges) {
  std::int64_t Last = Edges.getSize() - 2;
  Array Low = Edges(0);
  Array High = Edges(-1);
  Array Estimate =
      multiply(divide(subtract(A, Low), subtract(High, Low)), Last + 1);
  Array Bin = astype(clip(astype(std::move(Estimate), DType::Int32), 0, Last),
                     DType::Int64);
  auto GetEdge = [&](Array OneSide) {
    return takeUnchecked("histogram", std::move(OneSide), Bin, 0);
  };
  Array IsBelow = less(A, GetEdge(getLowerEdges(Edges)));
  Array IsAbove = greaterEqual(A, GetEdge(getUpperEdges(Edges)));
  Bin = add(subtract(std::move(Bin), std::move(IsBelow)), std::move(IsAbove));
  return where(logicalAnd(greaterEqual(A, Low), lessEqual(A, High)),
               minimum(std::move(Bin), Last), -1);
}

HistogramResult failHistogram(const Error &Failure) {
  return {makeFailed(Failure), makeFailed(Failure)};
}

HistogramResult countBins(CheckedEdges Checked, Array Bins, bool Density,
                          std::optional<Array> Weights) {
  DType Type = Weights ? Weights->getDType() : DType::Int64;
  // Narrower sums would stop growing after some millions of elements.
  DType Working = isInexact(Type)
                      ? resultType(Type, getWidestFloat(Checked.Edges))
                      : DType::Int64;
  Array Counts =
      ensureType(tally("histogram", astype(std::move(Checked.IsBad), Working),
                       std::move(Bins), std::move(Weights)),
                 Type);
  if (Density) {
    Array Total = sum(Counts);
    Array Widths = astype(diff(Checked.Edges), DType::Float64);
    Counts =
        divide(divide(std::move(Counts), std::move(Widths)), std::move(Total));
  }
  if (Error E = Counts.getStatus())
    return failHistogram(E);
  return {std::move(Counts), std::move(Checked.Edges)};
}

/// One more than the greatest element. Blocks. Its errors have their context.
Expected<std::int64_t> findBinCount(const Array &A) {
  if (A.getSize() == 0)
    return 0;
  // As an unsigned number, a negative one is greater than any other.
  SE_TRY_ASSIGN(std::uint64_t Greatest,
                max(astype(A, DType::UInt64)).item<std::uint64_t>());
  auto Signed = static_cast<std::int64_t>(Greatest);
  if (Signed < 0 && isSignedInteger(A.getDType()))
    return invalidArgument("bincount: the element ", Signed, " is negative");
  if (Greatest >= INT64_MAX)
    return invalidArgument("bincount: the element ", Greatest, " is too large");
  return Signed + 1;
}

/// The detail is the position of the first of two edges.
Array checkOrder(std::string_view Operation, Array IsBad,
                 FaultDescriber Describe) {
  Array Positions =
      makePositions(Operation, peekShape(IsBad), IsBad.getDevice());
  return makeCheck(Operation, std::move(IsBad), std::move(Positions),
                   std::move(Describe));
}

} // namespace

HistogramResult histogram(Array A, AnyInteger Bins,
                          const OptionalInterval &Range, bool Density,
                          OptionalWeights Weights) {
  if (Error E = checkSamples("histogram", A, Weights.Value))
    return failHistogram(E);
  if (!isInexact(A.getDType()))
    A = astype(std::move(A), DType::Float64);
  Expected<CheckedEdges> Checked = makeEqualEdges(A, Bins.Value, Range);
  if (!Checked)
    return failHistogram(withContext("histogram", Checked.takeError()));
  Array Found = canEstimateBins(A.getDType(), Bins.Value, Range)
                    ? estimateBins(A, Checked->Edges)
                    : searchBins(A, Checked->Edges);
  A = {};
  return countBins(std::move(*Checked), std::move(Found), Density,
                   std::move(Weights.Value));
}

HistogramResult histogram(Array A, Array Edges, bool Density,
                          OptionalWeights Weights) {
  Error Failure = checkTogether("histogram", A, Edges);
  if (!Failure)
    Failure = checkSamples("histogram", A, Weights.Value);
  if (!Failure)
    Failure = withContext("histogram", checkEdges(Edges));
  if (Failure)
    return failHistogram(Failure);
  Array IsBad = checkOrder(
      "histogram",
      logicalNot(lessEqual(getLowerEdges(Edges), getUpperEdges(Edges))),
      [](std::int64_t At) {
        return invalidArgument("the edges must ascend, but edges ", At, " and ",
                               At + 1, " do not");
      });
  Edges = dependOn(IsBad, std::move(Edges));
  Array Found = Edges.getSize() < 2
                    ? fullBeside("histogram", A, 0, 0, DType::Int64)
                    : searchBins(std::move(A), Edges);
  return countBins({std::move(Edges), std::move(IsBad)}, std::move(Found),
                   Density, std::move(Weights.Value));
}

Array bincount(Array A, OptionalWeights Weights, AnyInteger MinLength) {
  if (Error E = checkSamples("bincount", A, Weights.Value))
    return makeFailed(E);
  return compose("bincount", A, [&]() -> Expected<Array> {
    if (isInexact(A.getDType()) || A.getRank() != 1)
      return invalidArgument("needs integers along one axis, not ",
                             getName(A.getDType()), " of shape ",
                             format(peekShape(A)));
    if (MinLength.Value < 0)
      return invalidArgument("the least length, ", MinLength.Value,
                             ", is negative");
    if (Weights.Value)
      SE_TRY(checkReal("the weights", *Weights.Value));
    makeRepeatable(A);
    Expected<std::int64_t> Length = findBinCount(A);
    if (!Length)
      return makeFailed(Length.takeError());
    Array Zeros = fullBeside("bincount", A, std::max(*Length, MinLength.Value),
                             0, Weights.Value ? DType::Float64 : DType::Int64);
    return tally("bincount", std::move(Zeros),
                 ensureType(std::move(A), DType::Int64),
                 std::move(Weights.Value));
  });
}

Array digitize(Array A, Array Edges, bool Right) {
  if (Error E = checkTogether("digitize", A, Edges))
    return makeFailed(E);
  return compose("digitize", A, [&]() -> Expected<Array> {
    SE_TRY(checkReal("the elements", A));
    SE_TRY(checkEdges(Edges));
    std::int64_t Count = Edges.getSize();
    if (Count == 0)
      return fullBeside("digitize", A, peekShape(A), 0, DType::Int64);
    // Choosing on the device spares the wait for the direction.
    Array Descends = greater(Edges(0), Edges(-1));
    Array IsBad = checkOrder(
        "digitize",
        where(Descends, less(getLowerEdges(Edges), getUpperEdges(Edges)),
              greater(getLowerEdges(Edges), getUpperEdges(Edges))),
        [](std::int64_t At) {
          return invalidArgument("the edges must ascend or descend throughout, "
                                 "but edges ",
                                 At, " and ", At + 1, " go the other way");
        });
    Array Found = searchsorted(
        dependOn(std::move(IsBad), where(Descends, flip(Edges), Edges)),
        std::move(A), Right ? Side::Left : Side::Right);
    Array Mirrored = subtract(Count, Found);
    return where(std::move(Descends), std::move(Mirrored), std::move(Found));
  });
}

} // namespace streamexecutor
