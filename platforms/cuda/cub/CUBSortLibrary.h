/// \file
/// Sorts with CUB, from a module that lies beside the library.

#pragma once

#include <mutex>

#include "Executor/SortLibrary.h"
#include "cuda/CUDAContext.h"
#include "cuda/cub/Module.h"

namespace streamexecutor::detail {

class CUBSortLibrary final : public SortLibrary {
public:
  explicit CUBSortLibrary(CUDAContext &Context) : Context(Context) {}

  Error open() override;
  Expected<std::size_t> getScratchBytes(const SortProblem &Problem) override;
  Expected<ResultIn> sort(PlatformStream &Stream, const SortProblem &Problem,
                          const SortBuffers &Buffers) override;

private:
  Error checkCallable() const;
  Error load();
  Error run(CUBSortCall &Call);

  CUDAContext &Context;
  std::once_flag Opened;
  Error OpenFailure;
  decltype(&seSortWithCUB) Entry = nullptr;
};

} // namespace streamexecutor::detail
