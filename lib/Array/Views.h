/// \file
/// What the functions that make views share.

#pragma once

#include <string_view>

#include "Array/Graph.h"
#include "absl/functional/function_ref.h"

namespace streamexecutor::detail {

/// The view of `A` whose layout `Change` makes out of `A`'s own. If either has
/// failed, a failed array that refuses writes on behalf of `A`'s storage.
Array changeLayout(std::string_view Operation, Array A,
                   absl::FunctionRef<Error(Layout &)> Change);

/// `Whole` without any axis: its first element.
inline Layout withoutAxes(const Layout &Whole) {
  return {{}, {}, Whole.Offset, Whole.Type, Whole.IsReadOnly};
}

inline void appendAxis(Layout &View, std::int64_t Extent, std::int64_t Step) {
  View.Extents.push_back(Extent);
  View.Steps.push_back(Step);
}

} // namespace streamexecutor::detail
