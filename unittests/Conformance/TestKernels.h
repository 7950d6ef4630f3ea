/// \file
/// Small kernels, each with PTX, OpenCL C and a host function in one spec.

#pragma once

#include <cstdint>

#include "streamexecutor/StreamExecutor.h"

namespace streamexecutor::test {

using Word = std::uint32_t;

/// `Y[I] = A * X[I] + Y[I]` for `I < Count`, modulo 2^32.
using AxpyKernel = Kernel<Word, GlobalDeviceMemory<const Word>,
                          GlobalDeviceMemory<Word>, Word>;
const MultiKernelLoaderSpec &getAxpySpec();

/// The thread at (X, Y, Z) of the whole launch stores two words at its
/// row-major position: that of its block in the grid, and its own in the block.
using PositionsKernel = Kernel<GlobalDeviceMemory<Word>>;
const MultiKernelLoaderSpec &getPositionsSpec();
constexpr Word packPosition(std::int64_t X, std::int64_t Y, std::int64_t Z) {
  return static_cast<Word>(X + (Y << 10) + (Z << 20));
}

/// Has padding, and is wider than any register.
struct Record {
  std::int32_t Small;
  std::int64_t Large;
  float Real;
};

/// Stores its five numbers and the record's three as integers.
using EchoKernel =
    Kernel<std::int8_t, std::int64_t, std::uint16_t, float, Record,
           std::int32_t, GlobalDeviceMemory<std::int64_t>>;
const MultiKernelLoaderSpec &getEchoSpec();

/// Each block reverses its `Count` words by way of shared memory, which comes
/// first so that it shifts the other parameters where it takes no slot.
using ReverseKernel =
    Kernel<SharedDeviceMemory<Word>, GlobalDeviceMemory<Word>, Word>;
const MultiKernelLoaderSpec &getReverseSpec();

using IdleKernel = Kernel<>;
const MultiKernelLoaderSpec &getIdleSpec();

} // namespace streamexecutor::test
