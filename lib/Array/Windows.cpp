/// \file
/// Sliding windows, and the tapers that weight them.

#include <numbers>
#include <numeric>

#include "Array/Arguments.h"
#include "Array/Composing.h"
#include "Array/Views.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Creation.h"
#include "streamexecutor/array/Operators.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

Error slide(Layout &L, const Shape &Window, const AxisList &Axes) {
  if (Window.size() != Axes.size())
    return invalidArgument("a window of shape ", format(Window),
                           " needs as many axes, not ", Axes.size());
  std::vector<std::int64_t> Positions(L.Extents.begin(), L.Extents.end());
  Strides Steps = L.Steps;
  for (std::size_t I = 0; I < Window.size(); ++I) {
    SE_TRY_ASSIGN(std::size_t Axis, resolveAxis(Axes[I], Positions.size()));
    if (Window[I] < 0 || Window[I] > Positions[Axis])
      return invalidArgument("a window of ", Window[I], " does not fit axis ",
                             Axis, " of extent ", Positions[Axis]);
    Positions[Axis] -= Window[I] - 1;
    Steps.push_back(L.Steps[Axis]);
  }
  Positions.insert(Positions.end(), Window.begin(), Window.end());
  L.Extents = Positions;
  L.Steps = std::move(Steps);
  L.IsReadOnly = true;
  return Error::success();
}

/// `Curve` gives the weights for positions from -1 to 1.
Array taper(std::string_view Operation, std::int64_t Count, DType Type,
            absl::FunctionRef<Array(Array)> Curve) {
  if (Error E = checkShape(Count, Type))
    return makeFailed(Operation, E);
  if (!isInexact(Type) || isComplex(Type))
    return makeFailed(
        Operation,
        invalidArgument("the type must be a real float, not ", getName(Type)));
  if (Count <= 1)
    return ones(Count, Type);
  Array Positions = makePositions(Operation, Count);
  if (!Positions.isOK())
    return Positions;
  DType Working = getWidestFloat(Positions);
  Array FromMiddle = astype((2 * std::move(Positions)) + (1 - Count), Working);
  return ensureType(Curve(std::move(FromMiddle) / (Count - 1)), Type);
}

using std::numbers::pi;

} // namespace

Array slidingWindowView(Array A, const Shape &Window) {
  std::vector<std::int64_t> Axes(A.getRank());
  std::iota(Axes.begin(), Axes.end(), 0);
  return slidingWindowView(std::move(A), Window, Axes);
}

Array slidingWindowView(Array A, const Shape &Window, const AxisList &Axes) {
  return changeLayout("slidingWindowView", std::move(A),
                      [&](Layout &L) { return slide(L, Window, Axes); });
}

Array hanning(AnyInteger Count, DType Type) {
  return taper("hanning", Count.Value, Type,
               [](const Array &X) { return 0.5 + (0.5 * cos(pi * X)); });
}

Array hamming(AnyInteger Count, DType Type) {
  return taper("hamming", Count.Value, Type,
               [](const Array &X) { return 0.54 + (0.46 * cos(pi * X)); });
}

Array blackman(AnyInteger Count, DType Type) {
  return taper("blackman", Count.Value, Type, [](const Array &X) {
    return 0.42 + (0.5 * cos(pi * X)) + (0.08 * cos(2 * pi * X));
  });
}

Array bartlett(AnyInteger Count, DType Type) {
  return taper("bartlett", Count.Value, Type,
               [](const Array &X) { return 1 - abs(X); });
}

Array kaiser(AnyInteger Count, double Beta, DType Type) {
  return taper("kaiser", Count.Value, Type, [&](const Array &X) {
    return i0(Beta * sqrt(1 - (X * X))) / i0(fullLike(X, Beta));
  });
}

} // namespace streamexecutor
