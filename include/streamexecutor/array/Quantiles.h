/// \file
/// Medians and quantiles of real arrays. They take axes and KeepDims as the
/// reductions do, and nothing waits for them.
///
/// A slice that is empty or holds a NaN gives NaN. The `nan` forms pass over
/// NaN, and give it only if nothing else is left. Bool and integers give
/// Float64, except by the methods that pick an element.

#pragma once

#include <cstdint>

#include "streamexecutor/array/Reductions.h"

namespace streamexecutor {

/// What a quantile is when it falls between two elements.
enum class QuantileMethod : std::uint8_t {
  Linear,
  Lower,
  Higher,
  /// Of two that are equally near, the one at an even position.
  Nearest,
  Midpoint
};

Array median(Array A, const detail::ReducedAxes &Axes = None,
             detail::Keep Dims = {});
Array nanmedian(Array A, const detail::ReducedAxes &Axes = None,
                detail::Keep Dims = {});

/// \name Quantiles
/// `Q` lies in [0, 1]. If it is an array, its axes come first in the result.
/// @{
Array quantile(Array A, ArrayOrScalar Q, const detail::ReducedAxes &Axes = None,
               detail::Keep Dims = {});
Array quantile(Array A, ArrayOrScalar Q, QuantileMethod Method,
               detail::Keep Dims = {});
Array quantile(Array A, ArrayOrScalar Q, const detail::ReducedAxes &Axes,
               QuantileMethod Method, detail::Keep Dims = {});
Array nanquantile(Array A, ArrayOrScalar Q,
                  const detail::ReducedAxes &Axes = None,
                  detail::Keep Dims = {});
Array nanquantile(Array A, ArrayOrScalar Q, QuantileMethod Method,
                  detail::Keep Dims = {});
Array nanquantile(Array A, ArrayOrScalar Q, const detail::ReducedAxes &Axes,
                  QuantileMethod Method, detail::Keep Dims = {});
/// @}

/// \name Percentiles
/// The same, with `Q` in [0, 100].
/// @{
Array percentile(Array A, ArrayOrScalar Q,
                 const detail::ReducedAxes &Axes = None,
                 detail::Keep Dims = {});
Array percentile(Array A, ArrayOrScalar Q, QuantileMethod Method,
                 detail::Keep Dims = {});
Array percentile(Array A, ArrayOrScalar Q, const detail::ReducedAxes &Axes,
                 QuantileMethod Method, detail::Keep Dims = {});
Array nanpercentile(Array A, ArrayOrScalar Q,
                    const detail::ReducedAxes &Axes = None,
                    detail::Keep Dims = {});
Array nanpercentile(Array A, ArrayOrScalar Q, QuantileMethod Method,
                    detail::Keep Dims = {});
Array nanpercentile(Array A, ArrayOrScalar Q, const detail::ReducedAxes &Axes,
                    QuantileMethod Method, detail::Keep Dims = {});
/// @}

} // namespace streamexecutor
