/// \file
/// The weighted average.

#include "Array/Arguments.h"
#include "Array/Check.h"
#include "Array/Composing.h"
#include "Array/Promotion.h"
#include "Array/Views.h"
#include "Executor/DTypes.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Statistics.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// Gives the weights the rank of `Extents`, with their axes at `Axes`.
Expected<Array> alignWeights(Array Weights, const Shape &Extents,
                             const std::optional<AxisList> &Axes) {
  Layout Own = getLayout(Weights);
  if (Own.Extents == Extents)
    return Weights;
  auto Refuse = [&](const std::string &Advice) {
    return invalidArgument("the weights have shape ", format(Own.Extents),
                           " and the array has ", format(Extents), "; ",
                           Advice);
  };
  if (!Axes)
    return Refuse("say which axes they belong to");
  Shape Wanted;
  for (std::int64_t Axis : *Axes)
    Wanted.push_back(Extents[Axis]);
  if (Own.Extents != Wanted)
    return Refuse(concat("axes ", format(*Axes), " need ", format(Wanted)));

  Layout View = withoutAxes(Own);
  for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
    appendAxis(View, 1, 0);
  for (std::size_t I = 0; I < Axes->size(); ++I) {
    std::size_t Axis = *resolveAxis((*Axes)[I], Extents.size());
    View.Extents = replaceExtent(View.Extents, Axis, Own.Extents[I]);
    View.Steps[Axis] = Own.Steps[I];
  }
  return makeView(std::move(Weights), std::move(View));
}

Error checkAxes(const Array &A, const ReducedAxes &Axes) {
  return Axes.List ? resolveAxes(*Axes.List, A.getRank()).takeError()
                   : Error::success();
}

Expected<Array> weigh(Array A, const ReducedAxes &Axes, Array Given,
                      Keep Dims) {
  SE_TRY(checkAxes(A, Axes));
  SE_TRY_ASSIGN(Array Weights,
                alignWeights(std::move(Given), peekShape(A), Axes.List));
  DType Type = resultType(A.getDType(), Weights.getDType());
  if (!isInexact(A.getDType()))
    Type = resultType(Type, DType::Float64);
  DType Working = getAccumulator(Type);
  Weights = ensureType(std::move(Weights), Working);

  Array Scale = sum(Weights, Axes, Dims);
  Array Total =
      sum(multiply(ensureType(std::move(A), Working), std::move(Weights)), Axes,
          Dims);
  Array IsZero = equal(Scale, 0);
  Array Checked = makeCheck("average", IsZero, IsZero, [](std::int64_t) {
    return invalidArgument("the weights add up to zero");
  });
  IsZero = {};
  return ensureType(
      where(std::move(Checked), 0, divide(std::move(Total), std::move(Scale))),
      Type);
}

} // namespace

Array average(Array A, const ReducedAxes &Axes, Keep Dims) {
  return compose("average", A, [&]() -> Expected<Array> {
    SE_TRY(checkAxes(A, Axes));
    return mean(std::move(A), Axes, Dims);
  });
}

Array average(Array A, Array Weights, Keep Dims) {
  return average(std::move(A), None, std::move(Weights), Dims);
}

Array average(Array A, const ReducedAxes &Axes, Array Weights, Keep Dims) {
  if (Error E = checkTogether("average", A, Weights))
    return makeFailed(E);
  return compose("average", A, [&] {
    return weigh(std::move(A), Axes, std::move(Weights), Dims);
  });
}

} // namespace streamexecutor
