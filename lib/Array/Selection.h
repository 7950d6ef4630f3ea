/// \file
/// What a SelectedArray holds.

#pragma once

#include <mutex>
#include <optional>

#include "Array/Indexing.h"
#include "Array/Picks.h"

namespace streamexecutor::detail {

/// An array and its indices, of which it is not yet known whether they will be
/// read or written. So nothing is computed, or counted, until then.
class Selection {
public:
  Selection(Array Indexed, std::span<const Index> Indices);

  /// The elements as they were at first. Thread-safe.
  const Array &read();

  /// The last use.
  Array release();

  // These write to the array that was indexed or, once the selection has been
  // read, to what that gave. Either is the last use.
  void assign(ArrayOrScalar Source);
  void update(std::string_view Operation, ScalarOp Op, ArrayOrScalar Operand);

private:
  /// Whether the only array among the indices is a mask.
  bool isMasked() const {
    return Pickers.Each.size() == 1 && Pickers.Each[0].isMask();
  }
  /// Gives whether the write goes through arrays of indices.
  bool prepareToWrite();
  /// An operand of the selection's shape, as one of the view's.
  ArrayOrScalar spread(std::string_view Operation, ArrayOrScalar Operand) const;
  void writeMasked(std::string_view Operation, Input Source);

  Expected<Picks> pick(std::string_view Operation, Array From,
                       PickBuilder::Purpose Use);
  void thaw();
  Array compute();

  PickerList Pickers;
  /// As applyIndices leaves it. Failed if the indices are.
  Array View;
  /// Pending copies of the view and of each array index, which the graph fills
  /// in if those are written to before the first read.
  std::vector<Array> Frozen;

  std::once_flag IsRead;
  std::optional<Array> Elements;
};

} // namespace streamexecutor::detail
