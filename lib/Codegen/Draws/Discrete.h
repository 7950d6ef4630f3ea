/// \file
/// Random bits as integers, by rejection. `Bits` is the first block, and `Key`
/// gives any more that are needed.

#pragma once

#include "Codegen/Draws/Philox.h"

namespace streamexecutor::detail::draws {

/// Four U32 or two U64, as the positive `Bound` is, each below it.
std::vector<Value> drawBelow(const Block &Bits, Value Key, Value Bound);

/// An I64, for an F64 rate.
Value drawPoisson(const Block &Bits, Value Key, Value Rate);

} // namespace streamexecutor::detail::draws
