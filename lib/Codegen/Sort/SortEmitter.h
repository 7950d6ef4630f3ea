/// \file
/// What the sorting kernels share: their parameters, and the order of keys.

#pragma once

#include <optional>

#include "Codegen/Builder.h"
#include "Codegen/Sort/SortKernels.h"

namespace streamexecutor::detail {

/// Unsigned words, the most significant first.
using SortWords = absl::InlinedVector<ir::Value, 3>;

ir::Value isLess(const SortWords &A, const SortWords &B);
SortWords selectWords(ir::Value If, const SortWords &Then,
                      const SortWords &Else);

class SortEmitter {
public:
  struct Storage {
    std::optional<ir::MemoryId> Keys;
    std::optional<ir::MemoryId> Positions;
  };

  /// An element's bits: one word, or two for a complex number.
  struct Item {
    SortWords Key;
    ir::Value Position;
  };

  /// Declares the input, then `OutputSets` outputs, then maybe a table of I64.
  SortEmitter(const CodeTarget &Target, const KernelRecipe::Settings &Chosen,
              int OutputSets, bool HasTable);

  // These are I64.
  ir::Value getRows() { return getWord(1); }
  ir::Value getLength() { return getWord(2); }
  /// One of the words that follow those.
  ir::Value getExtraWord(int Number) { return getWord(3 + Number); }
  ir::Value getGroup() { return convert(B.groupId(), ir::Scalar::I64); }

  /// Several lanes are for groups of one thread only.
  SortWords loadKey(const Storage &From, ir::Value Index, int Lanes = 1);
  /// `Column` is the place of `Index` in its row.
  Item load(const Storage &From, ir::Value Index, ir::Value Column);
  void store(const Storage &To, ir::Value Index, const Item &Moved);

  /// Words that ascend in the order wanted, and are equal where keys are: one
  /// of the key's width, or two for Complex128.
  SortWords rank(const SortWords &Key);

  const SortVariant Variant;
  ir::Builder B;
  Storage Input;
  absl::InlinedVector<Storage, 2> Outputs;
  ir::MemoryId Table = 0;

private:
  ir::MemoryId addParameter(ir::Scalar Element, bool IsReadOnly, bool MayAlias);
  ir::Value getWord(int Number);
  ir::Value rankPart(ir::Value Bits);

  std::uint32_t ParameterCount = 0;
};

} // namespace streamexecutor::detail
