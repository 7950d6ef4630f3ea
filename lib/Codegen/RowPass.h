/// \file
/// One pass over a row: the reductions that it feeds and the outputs it writes.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

/// As a Monoid it stands for all of the pass's reductions at once, with their
/// states side by side. It also moves those between the two kernels of a split.
class RowPass final : public Monoid {
public:
  /// The passes of the emitter's region, in order.
  static std::vector<RowPass> plan(RegionEmitter &E);

  bool hasReductions() const { return !Members.empty(); }
  std::size_t getSplitParts() const { return SplitStates.size(); }

  /// Writes the pass's outputs at these points, each if its guard holds, and
  /// gives the state of each. When finishing a split, a point's first row
  /// coordinate is the split's number.
  std::vector<ReduceState> visit(std::span<Point> Points,
                                 std::span<const ir::Value> Guards = {});

  /// Takes the state of a whole row, or of its part in split number `Split`.
  /// Makes the results known at `Row`, or stores the state if `Guard` holds.
  void conclude(Point &Row, const ReduceState &State, ir::Value Split,
                ir::Value Guard);

  ReduceState getIdentity(ir::Builder &B) const override;
  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override;
  /// Of what `visit` gave, which in a split's finish are not single elements.
  ReduceState combineElements(std::vector<ReduceState> States) const override;

private:
  struct Member {
    ValueIndex Reduction;
    std::unique_ptr<Reducer> Rule;
    std::size_t FirstPart;
    std::size_t PartCount;

    ReduceState slice(const ReduceState &All) const {
      return {All.begin() + FirstPart, All.begin() + FirstPart + PartCount};
    }
  };

  explicit RowPass(RegionEmitter &E) : E(&E) {}
  ir::Value locateState(const Point &Row, ir::Value Split) const;

  RegionEmitter *E;
  std::vector<Member> Members;
  std::vector<std::size_t> Outputs;
  std::vector<ir::MemoryId> SplitStates;
};

} // namespace streamexecutor::detail
