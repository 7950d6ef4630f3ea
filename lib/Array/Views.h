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

/// As broadcastTo, with errors that start with `Operation`.
Array stretch(std::string_view Operation, Array A, const Shape &Extents);

/// `Whole` without any axis: its first element.
inline Layout withoutAxes(const Layout &Whole) {
  return {{}, {}, Whole.Offset, Whole.Type, Whole.IsReadOnly};
}

inline void appendAxis(Layout &View, std::int64_t Extent, std::int64_t Step) {
  View.Extents.push_back(Extent);
  View.Steps.push_back(Step);
}

inline void appendAxes(Layout &View, const Layout &From, std::size_t Begin,
                       std::size_t End) {
  for (std::size_t Axis = Begin; Axis < End; ++Axis)
    appendAxis(View, From.Extents[Axis], From.Steps[Axis]);
}

/// `Whole` without `Count` axes from `First` on.
inline Layout withoutAxes(const Layout &Whole, std::size_t First,
                          std::size_t Count) {
  Layout Rest = withoutAxes(Whole);
  appendAxes(Rest, Whole, 0, First);
  appendAxes(Rest, Whole, First + Count, Whole.Extents.size());
  return Rest;
}

} // namespace streamexecutor::detail
