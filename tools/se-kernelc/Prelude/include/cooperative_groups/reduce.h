/// \file
/// Stands in for the reduction over a tile of cooperative groups.

#pragma once
#pragma clang system_header

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __SE_GROUP_OPERATION(Name, Result)                                     \
  template <typename T> struct Name {                                          \
    __SE_GROUP T operator()(T A, T B) const { return Result; }                 \
  };
__SE_GROUP_OPERATION(plus, A + B)
__SE_GROUP_OPERATION(less, B < A ? B : A)
__SE_GROUP_OPERATION(greater, A < B ? B : A)
__SE_GROUP_OPERATION(bit_and, (A & B))
__SE_GROUP_OPERATION(bit_or, A | B)
__SE_GROUP_OPERATION(bit_xor, A ^ B)

/// Every thread of the tile gets the result.
template <unsigned Size, typename Parent, typename T, typename Operation>
__SE_DEVICE auto reduce(const thread_block_tile<Size, Parent> &Tile, T Value,
                        Operation &&Combine)
    -> decltype(Combine(Value, Value)) {
#pragma unroll
  for (unsigned Distance = Size / 2; Distance > 0; Distance /= 2) {
    T Other = Tile.shfl_xor(Value, Distance);
    Value = Combine(Value, Other);
  }
  return Value;
}

} // namespace cooperative_groups
