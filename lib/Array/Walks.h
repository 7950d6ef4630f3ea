/// \file
/// Carries a walk through a view.

#pragma once

#include <optional>
#include <span>

#include "Array/Layout.h"
#include "Codegen/LoopNest.h"

namespace streamexecutor::detail {

/// `Through` gives row-major positions in the view's shape. The result gives
/// the same elements' places in the storage, if strides can express them: they
/// cannot where a loop runs across axes that the view does not have contiguous.
std::optional<Walk> followView(const Walk &Through, std::span<const Loop> Loops,
                               const Layout &View);

} // namespace streamexecutor::detail
