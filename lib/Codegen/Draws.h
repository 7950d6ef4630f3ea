/// \file
/// Counter-based random numbers. Each value of a counter gives one *block* of
/// consecutive elements, so an element depends on its position alone.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "Codegen/Element.h"

namespace streamexecutor::detail {

enum class Distribution : std::uint8_t;

struct DrawInfo {
  std::string_view Name;
  /// Elements in a block: 1, 2 or 4.
  int BlockSize;
  /// Roughly the instructions for each element.
  int Cost;
};

DrawInfo getInfo(Distribution Law, DType Type);

/// The elements of a block, for each lane of the U64 `Counter`. The key is two
/// one-lane U64. `Parameter` has one lane, or `Counter`'s; it may differ
/// between elements only if the block size is 1.
std::vector<Element> emitBlock(Distribution Law, DType Type, ir::Value Counter,
                               const std::array<ir::Value, 2> &Key,
                               const Element &Parameter);

} // namespace streamexecutor::detail
