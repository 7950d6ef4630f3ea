/// \file
/// The user's own reduction, from the body that a region holds.

#pragma once

#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

/// The operation needs no identity: the state says whether it holds anything.
std::unique_ptr<Reducer> makeCustomReducer(RegionEmitter &Emitter,
                                           const RegionValue &Reduction);

/// Whether swapping the arguments provably leaves a custom body's result alone.
bool isCommutative(const std::vector<RegionValue> &Values, ValueIndex Body);

} // namespace streamexecutor::detail
