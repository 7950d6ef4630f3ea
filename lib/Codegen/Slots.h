/// \file
/// How a group shares out rows. It takes several *slots*, each an outer
/// position (or a vector of them) in one split of the row; the *lanes* of a
/// slot are the threads that share its row.

#pragma once

#include <map>
#include <vector>

#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

/// A thread's place.
struct Slot {
  ir::Value Lane;
  ir::Value Split;
  /// Does not exist if every slot is. Those past the end repeat the first one
  /// and must write nothing, so that every thread reaches each barrier.
  ir::Value IsActive;
  /// Has its outer coordinates.
  Point Row;
};

Slot findSlot(RegionEmitter &E, ir::Value Item, bool IsSplit);

/// Passes states between the threads of a group, through shared memory.
class GroupExchange {
public:
  static constexpr int LargestRadix = 8;

  /// `IsInLoop` if an earlier iteration may still be reading.
  explicit GroupExchange(RegionEmitter &E, bool IsInLoop = false)
      : E(E), B(E.getBuilder()), IsInUse(IsInLoop) {}

  /// The states, each `Width` wide, of `Radix` threads that are `Distance`
  /// apart, this one among them. Threads that are less than `Distance` apart,
  /// by a multiple of `LaneStride`, agree already.
  std::vector<ReduceState> share(const ReduceState &State, int Width,
                                 int LaneStride, int Distance, int Radix);

private:
  ir::MemoryId getWords(std::size_t Part, int Half, int Width);
  void put(std::size_t Part, int Width, ir::Value Index, ir::Value Lane);
  ir::Value take(std::size_t Part, int Width, ir::Value Index, ir::Scalar Type);

  RegionEmitter &E;
  ir::Builder &B;
  std::map<std::pair<std::size_t, int>, ir::MemoryId> Memories;
  bool IsInUse;
};

} // namespace streamexecutor::detail
