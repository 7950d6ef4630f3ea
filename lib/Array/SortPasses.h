/// \file
/// Enqueues a sort of rows that lie back to back.

#pragma once

#include "Array/Call.h"
#include "Array/Sort.h"
#include "Executor/SortLibrary.h"

namespace streamexecutor::detail {

struct RowSort {
  /// Stored, row-major, not empty, and known to the call. The last axis sorts.
  Array Keys;
  bool MayOverwriteKeys = false;
  /// Its `KeyBits` is not 0.
  SortRequest Request;
};

// These may give keys that were not wanted.
Expected<Sorted> sortByKernels(Call &Work, const RowSort &Job);
/// For keys that SortProblem allows. The positions are UInt32, and start as
/// `Columns`, another array that may be overwritten, if they are wanted.
Expected<Sorted> sortByLibrary(Call &Work, SortLibrary &Library,
                               const RowSort &Job, const Array &Columns);

} // namespace streamexecutor::detail
