/// \file
/// What the module that nvcc compiles offers to the library. The two are built
/// together, and the module's file name holds their version.

#pragma once

#include <cstddef>
#include <cstdint>

namespace streamexecutor::detail {

struct CUBSortCall {
  /// 2, 4 or 8.
  int KeyBytes = 0;
  int KeyBits = 0;
  /// The bits of infinity for floats; 0 for integers.
  std::uint64_t Infinity = 0;
  /// XORed with a key, it makes integers ascend unsigned, or negates floats.
  std::uint64_t OrderMask = 0;
  std::uint64_t Count = 0;
  bool HasValues = false;
  bool MayOverwriteInput = false;

  void *Keys = nullptr;
  void *SortedKeys = nullptr;
  void *Values = nullptr;
  void *SortedValues = nullptr;
  /// If null, the call only sets `ScratchBytes`.
  void *Scratch = nullptr;
  std::size_t ScratchBytes = 0;
  /// A CUstream of the current context.
  void *Stream = nullptr;

  /// Set by the call.
  bool IsResultInInput = false;
};

/// Gives null, or the name of the CUDA runtime's error.
extern "C" [[gnu::visibility("default")]] const char *
seSortWithCUB(CUBSortCall *Call);

} // namespace streamexecutor::detail
