/// \file
/// What each reduction computes, apart from the order in which it does so.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "Codegen/Element.h"

namespace streamexecutor::detail {

/// Inputs are never short floats. Results have the input's type unless noted.
enum class ReduceOp : std::uint8_t {
  Sum,
  Product,
  /// NaN wins. Complex numbers are ordered by real, then imaginary part. On
  /// Bool these are `all` and `any`.
  Min,
  Max,
  /// NaN loses, and is the result only if there is nothing else.
  NanMin,
  NanMax,
  /// The Int64 position of the first extreme, or of the first NaN.
  ArgMin,
  ArgMax,
  /// For real floats: the sum of squared distances from the mean, in one stable
  /// pass. The second form passes over NaN.
  Deviation,
  NanDeviation,
  /// For real floats, in one pass that cannot overflow.
  LogSumExp,
  /// For scans: a sum that starts again at each new key. The keys, which take
  /// the place of positions, ascend and are not negative.
  KeyedSum,
  /// The user's operation, which the kernel's region holds.
  Custom,
};

std::string_view getName(ReduceOp Op);

constexpr bool needsPosition(ReduceOp Op) {
  return Op == ReduceOp::ArgMin || Op == ReduceOp::ArgMax;
}

/// Whether another bracketing can give another value.
constexpr bool dependsOnOrder(ReduceOp Op, DType Result) {
  bool Picks = Op >= ReduceOp::Min && Op <= ReduceOp::ArgMax;
  return Op == ReduceOp::Custom || (isInexact(Result) && !Picks);
}

/// A reduction's running state: a tuple of values, lane by lane. A part with
/// one lane stands for all.
using ReduceState = absl::InlinedVector<ir::Value, 4>;

/// `combine` is associative up to rounding, and `getIdentity` is neutral on
/// either side of it.
class Monoid {
public:
  virtual ~Monoid() = default;

  /// One lane of each part. Fixes the parts' types.
  virtual ReduceState getIdentity(ir::Builder &B) const = 0;
  virtual ReduceState combine(const ReduceState &Left,
                              const ReduceState &Right) const = 0;
  /// Combines, in order, states that are each of one element.
  virtual ReduceState combineElements(std::vector<ReduceState> States) const;
};

/// Built-in reducers are also commutative, to the bit apart from the signs of
/// zeros and the payloads of NaN, so that threads which combine the same states
/// in mirrored order agree.
class Reducer : public Monoid {
public:
  /// The state of one element. `Position` exists if the operation needs it.
  virtual ReduceState lift(const Element &Input, ir::Value Position) const = 0;
  /// The state covers at least one element.
  virtual Element finish(const ReduceState &State) const = 0;
};

/// Not for ReduceOp::Custom. `Index` is the type of positions and counts, I32
/// or I64, and can hold the number of elements reduced.
std::unique_ptr<Reducer> makeReducer(ReduceOp Op, DType Input,
                                     ir::Scalar Index);

} // namespace streamexecutor::detail
