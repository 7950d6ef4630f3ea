/// \file
/// Running results along one axis; without an axis, along the flattened array.
/// Float16 and BFloat16 accumulate in Float32. Every run on one device gives
/// the same bits.

#pragma once

#include <functional>

#include "streamexecutor/array/Reductions.h"

namespace streamexecutor {

/// \name Running sums and products
/// By default, Bool and signed integers give Int64 and unsigned ones UInt64.
/// @{
Array cumsum(Array A, detail::OptionalAxis Axis = None,
             detail::OptionalDType Type = std::nullopt);
Array cumprod(Array A, detail::OptionalAxis Axis = None,
              detail::OptionalDType Type = std::nullopt);
/// @}

/// \name Running extremes
/// NaN wins from where it first occurs.
/// @{
Array cummin(Array A, detail::OptionalAxis Axis = None);
Array cummax(Array A, detail::OptionalAxis Axis = None);
/// @}

/// \name scan
/// Element N is what `reduce` gives for elements 0 to N, with the same demands
/// on `Combine`, which may be called several times.
///
///     scan(A, [](Array X, Array Y) { return logaddexp(X, Y); }, 1, Initial(0))
/// @{
Array scan(Array A, const std::function<Array(Array, Array)> &Combine,
           detail::OptionalAxis Axis = None);
Array scan(Array A, const std::function<Array(Array, Array)> &Combine,
           Initial Start);
Array scan(Array A, const std::function<Array(Array, Array)> &Combine,
           detail::OptionalAxis Axis, Initial Start);
/// @}

} // namespace streamexecutor
