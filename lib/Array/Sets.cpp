/// \file
/// The functions of Sorting.h that treat arrays as sets.

#include "Array/Arguments.h"
#include "Array/Gather.h"
#include "Array/Scatter.h"
#include "Array/Sort.h"
#include "streamexecutor/array/Indexing.h"
#include "streamexecutor/array/Operators.h"
#include "streamexecutor/array/Scans.h"
#include "streamexecutor/array/Sorting.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// The runs of equal elements in a flattened array, once it is sorted.
class Runs {
public:
  enum class NaNs : std::uint8_t { Distinct, Equal };

  Runs(std::string_view Operation, Array A, bool WantsPositions,
       NaNs Rule = NaNs::Distinct)
      : Operation(Operation), Extents(A.getShape()), Size(A.getSize()),
        InOrder(
            sortAlong(Operation, ravel(std::move(A)),
                      {.WantsKeys = true, .WantsPositions = WantsPositions})) {
    Array Places = countUpTo(Size);
    Array Previous = pick(InOrder.Keys, maximum(Places - 1, 0));
    Array Differs = InOrder.Keys != Previous;
    if (Rule == NaNs::Equal)
      Differs = std::move(Differs) & ~isnan(std::move(Previous));
    IsStart = std::move(Differs) | (std::move(Places) == 0);
  }

  /// If nothing else is wanted, this is quicker than `getValues`.
  Array takeValues() && {
    return compact(Operation, std::move(InOrder.Keys), std::move(IsStart));
  }

  Array getValues() { return pick(InOrder.Keys, getStarts()); }
  Array getFirstPositions() { return pick(InOrder.Positions, getStarts()); }

  Array getCounts() {
    std::int64_t Count = getStarts().getSize();
    Array Next = countUpTo(Count) + 1;
    Array Ends = pick(getStarts(), minimum(Next, Count - 1));
    return where(std::move(Next) < Count, std::move(Ends), Size) - getStarts();
  }

  Array getInverse() const {
    if (!IsStart.isOK())
      return IsStart;
    Array Inverse =
        makeUninitialized(Operation, Size, DType::Int64, IsStart.getDevice());
    if (Error Failure =
            scatterUnchecked(Operation, Inverse, InOrder.Positions, 0,
                             cumsum(IsStart) - 1, ScatterMode::Distinct))
      return makeFailed(std::move(Failure));
    return reshape(std::move(Inverse), Extents);
  }

private:
  Array countUpTo(std::int64_t Count) const {
    if (!InOrder.Keys.isOK())
      return InOrder.Keys;
    return makePositions(Operation, Count, InOrder.Keys.getDevice());
  }

  Array pick(Array From, Array Places) const {
    return takeUnchecked(Operation, std::move(From), std::move(Places), 0);
  }

  const Array &getStarts() {
    if (!Starts)
      Starts = compact(Operation, countUpTo(Size), IsStart);
    return *Starts;
  }

  const std::string_view Operation;
  const Shape Extents;
  const std::int64_t Size;
  Sorted InOrder;
  Array IsStart;
  std::optional<Array> Starts;
};

} // namespace

Array unique(Array A) {
  return Runs("unique", std::move(A), false, Runs::NaNs::Equal).takeValues();
}

Array uniqueValues(Array A) {
  return Runs("uniqueValues", std::move(A), false).takeValues();
}

UniqueCountsResult uniqueCounts(Array A) {
  Runs Found("uniqueCounts", std::move(A), false);
  return {Found.getValues(), Found.getCounts()};
}

UniqueInverseResult uniqueInverse(Array A) {
  Runs Found("uniqueInverse", std::move(A), true);
  return {Found.getValues(), Found.getInverse()};
}

UniqueAllResult uniqueAll(Array A) {
  Runs Found("uniqueAll", std::move(A), true);
  return {Found.getValues(), Found.getFirstPositions(), Found.getInverse(),
          Found.getCounts()};
}

Array isin(Array Elements, Array Candidates) {
  for (const Array *Operand : {&Elements, &Candidates})
    if (Error Failure = Operand->getStatus())
      return makeFailed(std::move(Failure));
  const std::int64_t Count = Candidates.getSize();
  if (Count == 0)
    return notEqual(std::move(Elements), 0) & false;

  // Int64 and UInt64 have no common type that is exact. An element that wraps
  // in the search still fails the comparison.
  DType Type = Candidates.getDType();
  if (!isInteger(Type) || !isInteger(Elements.getDType()))
    Type = resultType(Type, Elements.getDType());
  Array InOrder =
      sortAlong("isin", ravel(ensureType(std::move(Candidates), Type)),
                {.WantsKeys = true})
          .Keys;
  Array Places =
      minimum(searchsorted(InOrder, ensureType(Elements, Type)), Count - 1);
  return takeUnchecked("isin", std::move(InOrder), std::move(Places), 0) ==
         std::move(Elements);
}

} // namespace streamexecutor
