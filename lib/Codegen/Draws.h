/// \file
/// Counter-based random numbers. Each value of a counter gives one *block* of
/// consecutive elements, so an element depends on its position alone.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "Codegen/Element.h"

namespace streamexecutor::detail {

/// Users rely on the values, which docs/random.md defines. Only the last two
/// read their parameter.
enum class Distribution : std::uint8_t {
  /// UInt32 or UInt64.
  Bits,
  /// Any real float, in [0, 1).
  Uniform,
  /// Float32 or Float64, with mean 0 and deviation 1.
  Normal,
  /// Float32 or Float64, with mean 1. Never 0.
  Exponential,
  /// UInt32 or UInt64, below a positive parameter of the same type.
  Below,
  /// Int64, at a Float64 rate from 0 to MaxPoissonRate.
  Poisson,
};

inline constexpr double MaxPoissonRate = 1e18;

struct DrawInfo {
  std::string_view Name;
  /// Elements in a block: 1, 2 or 4.
  int BlockSize;
  /// Roughly the instructions for each element.
  int Cost;
};

DrawInfo getInfo(Distribution Law, DType Type);

/// The elements of a block, for each lane of the U64 `Counter`. The key is two
/// one-lane U64: the seed and the substream. `Parameter` has one lane, or
/// `Counter`'s; it may differ between elements only if the block size is 1.
std::vector<Element> emitBlock(Distribution Law, DType Type, ir::Value Counter,
                               const std::array<ir::Value, 2> &Key,
                               const Element &Parameter);

} // namespace streamexecutor::detail
