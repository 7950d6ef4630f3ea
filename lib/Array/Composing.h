/// \file
/// What the functions that are composed of other array functions share.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "Array/Graph.h"
#include "absl/functional/function_ref.h"

namespace streamexecutor::detail {

/// The error of the first operand that has failed, or one for mixed devices.
Error checkTogether(std::string_view Operation, const Array &First,
                    const Array &Second);

/// What `Compose` gives, unless `Operand` has failed. Its errors get the
/// operation's name. It may move from `Operand`.
Array compose(std::string_view Operation, const Array &Operand,
              absl::FunctionRef<Expected<Array>()> Compose);

/// A view of `Count` positions from `Start`, all of which `Axis` has.
Array sliceAxis(Array A, std::size_t Axis, std::int64_t Start,
                std::int64_t Count);

Shape replaceExtent(const Shape &Extents, std::size_t Axis,
                    std::int64_t Extent);

/// `Rank` axes, all but one of extent 1.
Shape makeAxisShape(std::size_t Rank, std::size_t Axis, std::int64_t Extent);

/// Float64, unless the device of `Beside` lacks it.
DType getWidestFloat(const Array &Beside);

/// As `full`, on the device of `Beside`.
Array fullBeside(std::string_view Operation, const Array &Beside,
                 const Shape &Extents, const Scalar &Value, DType Type);

} // namespace streamexecutor::detail
