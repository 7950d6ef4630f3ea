/// \file
/// Names a generated kernel that is not a fused region.

#pragma once

#include <array>
#include <cstdint>

#include "Codegen/IR.h"
#include "Executor/KernelCompiler.h"

namespace streamexecutor::detail {

/// The generator and all that it sees besides the target: a complete key.
struct KernelRecipe {
  using Settings = std::array<std::int32_t, 8>;

  bool operator==(const KernelRecipe &) const = default;

  ir::Function (*Generate)(const CodeTarget &, const Settings &) = nullptr;
  Settings Chosen = {};
};

} // namespace streamexecutor::detail
