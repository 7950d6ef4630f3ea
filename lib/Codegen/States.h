/// \file
/// What the algorithms do with the states of reductions.

#pragma once

#include <vector>

#include "Codegen/Reducers.h"

namespace streamexecutor::detail {

/// The type in which memory holds a part of a state.
ir::Scalar getPartStorage(ir::Value Part);

/// Some lanes of each part.
ReduceState extractLanes(ReduceState State, int First, int Count = 1);
/// A condition that does not exist always holds.
ReduceState selectState(ir::Value If, ReduceState Then,
                        const ReduceState &Else);
ReduceState shuffleState(ReduceState State, int LaneMask);

/// Combines neighbours, then their results, and so on: order is kept.
ReduceState combineAll(const Monoid &Rule, std::vector<ReduceState> States);

/// Combines the lanes of a state. Only for commutative reducers.
ReduceState foldLanes(const Monoid &Rule, ReduceState State, int Width);

/// A reduction's state in variables, for use across a loop.
class Accumulator {
public:
  Accumulator(ir::Builder &B, const Monoid &Rule, int Width)
      : Accumulator(B, Rule, Width, Rule.getIdentity(B)) {}
  Accumulator(ir::Builder &B, const Monoid &Rule, int Width,
              const ReduceState &Start);
  ReduceState get() const;
  /// Gives the new state.
  ReduceState add(const ReduceState &Next) const;

private:
  ir::Builder &B;
  const Monoid &Rule;
  std::vector<ir::Variable> Parts;
};

} // namespace streamexecutor::detail
