/// \file
/// pad, as a read at computed positions.

#include "Array/Arguments.h"
#include "Array/AxisMaps.h"
#include "Array/Composing.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Rearranging.h"

namespace streamexecutor {

using namespace detail;

namespace {

struct PaddedAxis {
  std::size_t Axis;
  std::int64_t Before;
  std::int64_t Extent;
  std::int64_t Total;
};

/// The axes that grow.
Expected<std::vector<PaddedAxis>> resolveWidths(const Shape &Extents,
                                                const PadWidths &Widths) {
  // So that twice an extent, a reflection's period, cannot overflow.
  constexpr std::int64_t Longest = INT64_MAX / 4;
  const std::vector<Shape> &Rows = Widths.Rows;
  if (Rows.size() != 1 && Rows.size() != Extents.size())
    return invalidArgument("there are widths for ", Rows.size(),
                           " axes, but the shape is ", format(Extents));
  for (const Shape &Row : Rows) {
    if (Row.empty() || Row.size() > 2)
      return invalidArgument("an axis takes one width or two, not ",
                             format(Row));
    if (Row[0] < 0 || Row[-1] < 0)
      return invalidArgument("a width in ", format(Row), " is negative");
  }
  std::vector<PaddedAxis> Padded;
  for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis) {
    const Shape &Row = Rows[Axis % Rows.size()];
    std::int64_t Extent = Extents[Axis];
    if (Row[0] == 0 && Row[-1] == 0)
      continue;
    if (Row[0] > Longest || Row[-1] > Longest || Extent > Longest)
      return invalidArgument("widths ", format(Row), " make axis ", Axis,
                             " of shape ", format(Extents), " too large");
    Padded.push_back({Axis, Row[0], Extent, Row[0] + Extent + Row[-1]});
  }
  return Padded;
}

/// The source position for each position of the result.
Array extend(const AxisMaps &Maps, const PaddedAxis &P, PadMode Mode) {
  auto Cycle = [&](std::int64_t Period) {
    return Maps.cycle(P.Axis, P.Total, (Period - P.Before % Period) % Period,
                      Period);
  };
  if (Mode == PadMode::Edge || P.Extent == 1)
    return subtract(
        clip(Maps.count(P.Axis, P.Total, 0), P.Before, P.Before + P.Extent - 1),
        P.Before);
  if (Mode == PadMode::Wrap)
    return Cycle(P.Extent);
  // There and back again; a reflection passes each end only once.
  bool RepeatsEnds = Mode == PadMode::Symmetric;
  std::int64_t Period = 2 * (RepeatsEnds ? P.Extent : P.Extent - 1);
  Array Forth = Cycle(Period);
  Array Back = subtract(RepeatsEnds ? Period - 1 : Period, Forth);
  return minimum(std::move(Forth), std::move(Back));
}

/// `Filler` has rank 0.
Array surround(Array A, std::span<const PaddedAxis> Axes, Array Filler) {
  AxisMaps Maps("pad", std::move(A));
  std::optional<Array> IsInside;
  for (const PaddedAxis &P : Axes) {
    Array Own = subtract(Maps.count(P.Axis, P.Total, 0), P.Before);
    Array IsWithin = less(Own, P.Extent);
    IsInside = IsInside ? logicalAnd(std::move(*IsInside), std::move(IsWithin))
                        : std::move(IsWithin);
    Maps.set(P.Axis, minimum(std::move(Own), P.Extent - 1));
  }
  Array Read = std::move(Maps).read();
  if (!IsInside)
    return Read;
  return where(std::move(*IsInside), std::move(Read), std::move(Filler));
}

Expected<Array> padAxes(Array A, const PadWidths &Widths, PadMode Mode,
                        const std::optional<Scalar> &Value) {
  if (Mode > PadMode::Wrap)
    return invalidArgument(static_cast<int>(Mode), " is not a PadMode");
  if (Value && Mode != PadMode::Constant)
    return invalidArgument("only PadMode::Constant takes a value");
  Shape Extents = A.getShape();
  DType Type = A.getDType();
  SE_TRY_ASSIGN(std::vector<PaddedAxis> Axes, resolveWidths(Extents, Widths));
  for (const PaddedAxis &P : Axes) {
    if (P.Extent == 0 && Mode != PadMode::Constant)
      return invalidArgument("axis ", P.Axis, " of shape ",
                             format(peekShape(A)),
                             " has no element to extend it with; use "
                             "PadMode::Constant");
    Extents = replaceExtent(Extents, P.Axis, P.Total);
  }
  SE_TRY(checkShape(Extents, Type));
  if (A.getSize() == 0)
    return fullBeside("pad", A, Extents, Value.value_or(0), Type);
  if (Mode == PadMode::Constant) {
    Array Filler = fullBeside("pad", A, {}, Value.value_or(0), Type);
    if (!Filler.isOK())
      return Filler;
    return surround(std::move(A), Axes, std::move(Filler));
  }
  AxisMaps Maps("pad", std::move(A));
  for (const PaddedAxis &P : Axes)
    Maps.set(P.Axis, extend(Maps, P, Mode));
  return std::move(Maps).read();
}

} // namespace

Array pad(Array A, const PadWidths &Widths, PadMode Mode,
          std::optional<Scalar> Value) {
  return compose("pad", A,
                 [&] { return padAxes(std::move(A), Widths, Mode, Value); });
}

} // namespace streamexecutor
