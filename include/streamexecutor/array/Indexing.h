/// \file
/// Reading and writing at positions that an array gives, and finding positions.
///
/// Indices have any integer type, and count from the end if negative. One that
/// is out of range is found on the device: every read of the result, and of
/// what is computed from it, then fails. A write with such an index changes
/// nothing, and fails the destination until takeError.

#pragma once

#include <cstdint>
#include <vector>

#include "streamexecutor/array/Arguments.h"
#include "streamexecutor/array/Handle.h"

namespace streamexecutor {

/// `Indices`' axes take the place of `Axis`. Without one, `A` is flattened.
Array take(Array A, Array Indices);
Array take(Array A, Array Indices, detail::AnyInteger Axis);

/// Picks along `Axis` separately in each slice, as argsort's result asks. The
/// ranks are equal, and the other axes broadcast.
Array takeAlongAxis(Array A, Array Indices, detail::AnyInteger Axis = -1);

/// \name Writes
/// These give the error known at once. Of equal indices, the last one wins.
/// @{
/// Writes at row-major positions. `Values` are flattened, and repeated if few.
Error put(const Array &A, Array Indices, ArrayOrScalar Values);
Error putAlongAxis(const Array &A, Array Indices, ArrayOrScalar Values,
                   detail::AnyInteger Axis = -1);
/// @}

/// Adds `Values` to the elements that `take(A, Indices, Axis)` reads, once for
/// each time that an index occurs: NumPy's `add.at`. Every run gives the same
/// bits.
Error scatterAdd(const Array &A, Array Indices, ArrayOrScalar Values,
                 detail::AnyInteger Axis = 0);

/// \name Positions of what is not zero
/// Int64, in row-major order. These wait for the count, which is their shape.
/// @{
/// One array for each axis. A single failed array if `A` has failed.
std::vector<Array> nonzero(Array A);
/// Positions in the flattened array.
Array flatnonzero(Array A);
/// One row of coordinates for each element.
Array argwhere(Array A);
/// @}

/// The Int64 position of the first element that is not zero, or -1: in the
/// flattened array, or along `Axis`.
Array findFirst(Array A);
Array findFirst(Array A, detail::AnyInteger Axis);

/// Which end of a run of equal elements searchsorted gives.
enum class Side : std::uint8_t { Left, Right };

/// The Int64 positions at which `Values` would keep `Sorted` in order. That has
/// one axis, and ascends with NaN last.
Array searchsorted(Array Sorted, ArrayOrScalar Values, Side End = Side::Left);

} // namespace streamexecutor
