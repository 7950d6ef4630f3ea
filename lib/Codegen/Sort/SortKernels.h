/// \file
/// The kernels of the generated sort, which orders rows that lie back to back.
///
/// Their memory parameters are the keys to read, their positions if
/// `ReadsPositions`, and then where to write keys and positions, if they do.
/// Positions are Int64, and count within a row. The words after the offsets
/// start with getOrderMask, the number of rows and their length.

#pragma once

#include <cstdint>

#include "Codegen/KernelRecipe.h"
#include "Executor/DTypes.h"

namespace streamexecutor::detail {

/// What a sorting kernel is generated for.
struct SortVariant {
  DType Type = DType::Float32;
  /// If not, each key's position is the place that it is read from.
  bool ReadsPositions = false;
  bool WritesKeys = true;
  bool WritesPositions = false;
  /// A tile has `Threads * Items` slots. Both are powers of two.
  int Threads = 1;
  int Items = 1;

  static SortVariant of(const KernelRecipe::Settings &Chosen);
  /// Integer types of one width share their kernels.
  KernelRecipe::Settings toSettings() const;
};

/// \name Merge sort
/// @{
/// The largest tile that suits the target, and rows of this length.
void chooseTile(const CodeTarget &Target, std::int64_t Length,
                SortVariant &Variant);

/// A group sorts one tile: whole rows, or a piece of a row that is longer than
/// that. A row takes a whole number of threads.
ir::Function generateTileSort(const CodeTarget &Target,
                              const KernelRecipe::Settings &Chosen);

/// A thread finds how many keys before one tile come from the first of the two
/// sorted runs that merge there. It writes that as the tile's position. A last
/// word gives the runs' length, which is the tile's times a power of two.
ir::Function generateMergeSplit(const CodeTarget &Target,
                                const KernelRecipe::Settings &Chosen);

/// A group merges one tile. A last parameter holds the splits, and a last word
/// the runs' length.
ir::Function generateTileMerge(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen);
/// @}

/// \name Radix sort
/// For groups of one thread. Each pass orders by one more byte of the keys.
/// @{
constexpr int RadixDigits = 256;

/// A group makes every pass over one row, into two sets of outputs in turn. The
/// second may be the input. A last word gives the number of passes.
ir::Function generateRadixRows(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen);

/// A group counts the digits in one chunk of a row, and writes the counts as
/// its positions. Two last words give the chunks in a row, and the pass.
ir::Function generateRadixCount(const CodeTarget &Target,
                                const KernelRecipe::Settings &Chosen);

/// A group moves that chunk's keys. A last parameter holds the counts.
ir::Function generateRadixMove(const CodeTarget &Target,
                               const KernelRecipe::Settings &Chosen);
/// @}

} // namespace streamexecutor::detail
