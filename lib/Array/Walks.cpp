#include "Array/Walks.h"

namespace streamexecutor::detail {

std::optional<Walk> followView(const Walk &Through, std::span<const Loop> Loops,
                               const Layout &View) {
  /// A run of axes that the view has contiguous. The last comes first.
  struct Run {
    std::int64_t Extent;
    std::int64_t Step;
    /// The index along it where the walk starts, and the range that it covers.
    std::int64_t Start = 0;
    std::int64_t Lowest = 0;
    std::int64_t Highest = 0;
  };
  absl::InlinedVector<Run, 6> Runs;
  for (std::size_t Axis = View.Extents.size(); Axis-- > 0;) {
    std::int64_t Extent = View.Extents[Axis];
    if (Extent == 1)
      continue;
    if (!Runs.empty() &&
        View.Steps[Axis] == Runs.back().Step * Runs.back().Extent)
      Runs.back().Extent *= Extent;
    else
      Runs.push_back({Extent, View.Steps[Axis]});
  }
  auto ForDigits = [&](std::int64_t Position, auto Each) {
    for (Run &Own : Runs) {
      bool IsLast = &Own == &Runs.back() || Position == 0;
      Each(Own, IsLast ? Position : Position % Own.Extent);
      Position = IsLast ? 0 : Position / Own.Extent;
    }
  };

  Walk Result{View.Offset, Strides(Through.Strides.size())};
  ForDigits(Through.Offset, [&](Run &Own, std::int64_t Digit) {
    Own.Start = Own.Lowest = Own.Highest = Digit;
    Result.Offset += Digit * Own.Step;
  });
  // A loop's first step shows how it moves along each run. Every other step is
  // the same, provided that no run is ever left.
  for (std::size_t I = 0; I < Through.Strides.size(); ++I) {
    if (Through.Strides[I] == 0)
      continue;
    ForDigits(
        Through.Offset + Through.Strides[I], [&](Run &Own, std::int64_t Digit) {
          std::int64_t Move = Digit - Own.Start;
          Result.Strides[I] += Move * Own.Step;
          (Move < 0 ? Own.Lowest : Own.Highest) += Move * (Loops[I].Extent - 1);
        });
  }
  for (const Run &Own : Runs)
    if (Own.Lowest < 0 || Own.Highest >= Own.Extent)
      return std::nullopt;
  return Result;
}

} // namespace streamexecutor::detail
