/// \file
/// Results whose position along each axis decides the position that they read.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "Array/Graph.h"

namespace streamexecutor::detail {

/// Collects a map from result positions to source positions for some axes.
///
/// Positions are unsigned, so one that would be negative is huge and `minimum`
/// passes over it, and they have 32 bits where that is enough. Every number
/// given here becomes a kernel argument.
class AxisMaps {
public:
  /// No mapped axis may have extent 0.
  AxisMaps(std::string_view Operation, Array Source);

  /// 0 to `Count - 1` along `Axis`, in a type that holds `Count + Headroom`.
  Array count(std::size_t Axis, std::int64_t Count,
              std::int64_t Headroom) const;
  /// The same plus `Start`, which is below `Period`, modulo `Period`.
  Array cycle(std::size_t Axis, std::int64_t Count, std::int64_t Start,
              std::int64_t Period) const;
  /// Floors. `Positions` come from `count`, and keep within its headroom.
  static Array divide(Array Positions, std::int64_t Divisor);

  void set(std::size_t Axis, Array Positions);

  /// The pending result; a plain copy if no axis is mapped.
  Array read() &&;

private:
  std::string_view Operation;
  Array Source;
  std::vector<std::optional<Array>> Maps;
};

} // namespace streamexecutor::detail
