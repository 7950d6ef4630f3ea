/// \file
/// Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" (2011).

#pragma once

#include <array>
#include <vector>

#include "Codegen/Builder.h"

namespace streamexecutor::detail::draws {

using ir::Value;

/// 128 bits as four U32, the least significant first.
using Block = std::array<Value, 4>;

/// The block of two U64. `High` may have one lane.
Block makeBlock(Value Low, Value High);

/// The block as four U32 or two U64.
std::vector<Value> getWords(const Block &Bits, ir::Scalar Word);

/// `Key` is a U64.
Block philox(const Block &Counter, Value Key);

/// Calls `Try` on `First`, on Philox of that, on Philox of that in turn, and so
/// on, until the Bool that it gives is false in every lane. So an element that
/// is drawn again takes no counter from any other.
void repeatWhile(const Block &First, Value Key,
                 absl::FunctionRef<Value(const Block &)> Try);

} // namespace streamexecutor::detail::draws
