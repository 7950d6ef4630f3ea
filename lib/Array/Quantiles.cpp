#include "streamexecutor/array/Quantiles.h"

#include <limits>

#include "Array/Arguments.h"
#include "Array/Check.h"
#include "Array/Composing.h"
#include "Array/Gather.h"
#include "Array/Promotion.h"
#include "Array/Sort.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Operators.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// What sets the public functions apart.
struct Statistic {
  std::string_view Operation;
  bool SkipsNaN = false;
  /// The `Q` that stands for the largest element.
  int Whole = 1;
  /// As in NumPy, a median is a mean, which rounds otherwise than Midpoint.
  bool IsMedian = false;
};

Array makeNumber(std::string_view Operation, const Shape &Extents,
                 double Number, DType Type, const Device &On) {
  return makeConstant(Operation, Extents, Type, *toConstant(Number, Type), On);
}

bool picksElement(QuantileMethod Method) {
  return Method != QuantileMethod::Linear && Method != QuantileMethod::Midpoint;
}

/// `Q` as fractions in [0, 1], on `A`'s device.
Expected<Array> makeFractions(const Statistic &Kind, ArrayOrScalar Q,
                              const Array &A, std::int64_t Length) {
  Array *Several = ArrayAccess::getArray(Q);
  // Ten times 0.7F is 7 only in Float32. But that type cannot tell all the
  // positions of a long slice apart.
  bool IsNarrow = Several && isRealFloat(Several->getDType()) &&
                  Several->getDType() != DType::Float64 && Length <= 1 << 24;
  DType Type = IsNarrow ? DType::Float32 : getWidestFloat(A);
  const Scalar &One = ArrayAccess::getScalar(Q);
  if (isComplex(Several ? Several->getDType() : ScalarAccess::getType(One)))
    return invalidArgument("Q is complex, but must be real");
  if (!Several) {
    auto Number = std::bit_cast<double>((*toConstant(One, DType::Float64))[0]);
    if (Number >= 0 && Number <= Kind.Whole)
      return makeNumber(Kind.Operation, {}, Number / Kind.Whole, Type,
                        A.getDevice());
    return outOfRange("Q is ", Number, ", but must be from 0 to ", Kind.Whole);
  }
  Array Numbers = ensureType(std::move(*Several), Type);
  if (!Numbers.isOK())
    return Numbers;
  Array IsBad = makeCheck(
      Kind.Operation, ~((Numbers >= 0) & (Numbers <= Kind.Whole)),
      makePositions(Kind.Operation, peekShape(Numbers), Numbers.getDevice()),
      [Kind](std::int64_t Position) {
        return outOfRange("element ", Position, " of Q is not from 0 to ",
                          Kind.Whole);
      });
  return where(std::move(IsBad), 0, std::move(Numbers) / Kind.Whole);
}

/// An array seen as the slices that its reduced axes span.
struct Slices {
  static Expected<Slices> of(const Shape &Extents, const ReducedAxes &Axes,
                             bool KeepsDims) {
    AxisMask Mask = ~AxisMask{0};
    if (Axes.List) {
      SE_TRY_ASSIGN(Mask, resolveAxes(*Axes.List, Extents.size()));
    }
    Slices Result;
    for (bool IsReduced : {false, true})
      for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
        if (hasAxis(Mask, Axis) == IsReduced) {
          Result.Order.push_back(static_cast<std::int64_t>(Axis));
          (IsReduced ? Result.Length : Result.Count) *= Extents[Axis];
        }
    for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
      if (KeepsDims || !hasAxis(Mask, Axis))
        Result.Kept.push_back(hasAxis(Mask, Axis) ? 1 : Extents[Axis]);
    return Result;
  }

  /// The kept axes, then the reduced ones.
  AxisList Order;
  Shape Kept;
  std::int64_t Count = 1;
  std::int64_t Length = 1;
};

/// Exact at both ends, and between equal infinities.
Array interpolate(const Array &Low, const Array &High, const Array &Weight) {
  Array Gap = High - Low;
  return where(
      (Weight == 0) | (Low == High), Low,
      where(Weight < 0.5, Low + Gap * Weight, High - Gap * (1 - Weight)));
}

/// `InOrder` has the shape (1, slices, length), and `Fractions` (count, 1, 1).
Array readQuantiles(const Statistic &Kind, const Array &InOrder,
                    const Array &Fractions, QuantileMethod Method,
                    DType Result) {
  const bool MayHoldNaN = isInexact(InOrder.getDType());
  Array Last = Kind.SkipsNaN && MayHoldNaN
                   ? maximum(countNonzero(~isnan(InOrder), 2, KeepDims) - 1, 0)
                   : makeNumber(Kind.Operation, {},
                                static_cast<double>(peekShape(InOrder)[2] - 1),
                                DType::Int64, InOrder.getDevice());
  Array Place = Fractions * astype(Last, Fractions.getDType());
  const DType Working =
      isShortFloat(Result) && !picksElement(Method) ? DType::Float32 : Result;
  auto Read = [&](Array Rounded) {
    std::array<std::optional<Array>, 3> Indices = {
        std::nullopt, std::nullopt,
        minimum(astype(std::move(Rounded), DType::Int64), Last)};
    return ensureType(takeAlongUnchecked(Kind.Operation, InOrder, Indices),
                      Working);
  };

  Array Found;
  if (Method == QuantileMethod::Nearest) {
    Found = Read(round(Place));
  } else if (picksElement(Method)) {
    Found = Read(Method == QuantileMethod::Lower ? floor(Place) : ceil(Place));
  } else {
    Array Low = Read(floor(Place));
    Array High = Read(ceil(Place));
    Array Weight = Place - floor(Place);
    if (Method == QuantileMethod::Midpoint)
      Weight = ceil(std::move(Weight)) / 2;
    Found = Kind.IsMedian ? where(Low == High, Low, (Low + High) / 2)
                          : interpolate(Low, High, astype(Weight, Working));
  }
  if (MayHoldNaN && !Kind.SkipsNaN)
    Found = where(isnan(InOrder(Ellipsis, Slice(-1, None))),
                  std::numeric_limits<double>::quiet_NaN(), std::move(Found));
  return ensureType(std::move(Found), Result);
}

Array compute(const Statistic &Kind, Array A, ArrayOrScalar Q,
              const ReducedAxes &Axes, QuantileMethod Method, Keep Dims) {
  const Array *Several = ArrayAccess::getArray(Q);
  for (const Array *Operand : {&std::as_const(A), Several})
    if (Operand && !Operand->isOK())
      return makeFailed(Operand->getStatus());
  auto Fail = [&](const Error &Reason) {
    return makeFailed(
        concat(Kind.Operation, " of shape ", format(peekShape(A))), Reason);
  };
  DType Result = A.getDType();
  if (isComplex(Result))
    return Fail(invalidArgument("the array is ", getName(Result),
                                ", but must be real"));
  if (!picksElement(Method)) {
    if (!isInexact(Result))
      Result = DType::Float64;
    else if (Several && isRealFloat(Several->getDType()))
      Result = resultType(Result, Several->getDType());
  }
  Expected<Slices> Cut =
      Slices::of(peekShape(A), Axes, Axes.KeepsDims || Dims.has_value());
  if (!Cut)
    return Fail(Cut.takeError());
  Expected<Array> Fractions = makeFractions(Kind, std::move(Q), A, Cut->Length);
  if (!Fractions)
    return Fail(Fractions.takeError());

  Shape Extents = Fractions->getShape();
  for (std::int64_t Extent : Cut->Kept)
    Extents.push_back(Extent);
  if (Cut->Length == 0) {
    if (!isInexact(Result))
      return Fail(invalidArgument("an empty slice has no element to pick, and ",
                                  getName(Result), " has no NaN"));
    return makeNumber(Kind.Operation, Extents,
                      std::numeric_limits<double>::quiet_NaN(), Result,
                      A.getDevice());
  }
  Array Rows = reshape(permuteDims(std::move(A), Cut->Order),
                       {1, Cut->Count, Cut->Length});
  Array InOrder =
      sortAlong(Kind.Operation, std::move(Rows), {.Axis = 2, .WantsKeys = true})
          .Keys;
  if (!InOrder.isOK())
    return InOrder;
  Array Column = reshape(*Fractions, {Fractions->getSize(), 1, 1});
  return reshape(readQuantiles(Kind, InOrder, Column, Method, Result), Extents);
}

} // namespace

Array median(Array A, const ReducedAxes &Axes, Keep Dims) {
  return compute({.Operation = "median", .IsMedian = true}, std::move(A), 0.5,
                 Axes, QuantileMethod::Midpoint, Dims);
}

Array nanmedian(Array A, const ReducedAxes &Axes, Keep Dims) {
  return compute({.Operation = "nanmedian", .SkipsNaN = true, .IsMedian = true},
                 std::move(A), 0.5, Axes, QuantileMethod::Midpoint, Dims);
}

#define SE_DEFINE_QUANTILE(Name, SkipsNaN, Whole)                              \
  Array Name(Array A, ArrayOrScalar Q, const ReducedAxes &Axes,                \
             QuantileMethod Method, Keep Dims) {                               \
    return compute({#Name, SkipsNaN, Whole}, std::move(A), std::move(Q), Axes, \
                   Method, Dims);                                              \
  }                                                                            \
  Array Name(Array A, ArrayOrScalar Q, const ReducedAxes &Axes, Keep Dims) {   \
    return Name(std::move(A), std::move(Q), Axes, QuantileMethod::Linear,      \
                Dims);                                                         \
  }                                                                            \
  Array Name(Array A, ArrayOrScalar Q, QuantileMethod Method, Keep Dims) {     \
    return Name(std::move(A), std::move(Q), None, Method, Dims);               \
  }
SE_DEFINE_QUANTILE(quantile, false, 1)
SE_DEFINE_QUANTILE(nanquantile, true, 1)
SE_DEFINE_QUANTILE(percentile, false, 100)
SE_DEFINE_QUANTILE(nanpercentile, true, 100)
#undef SE_DEFINE_QUANTILE

} // namespace streamexecutor
