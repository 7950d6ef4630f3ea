/// \file
/// The interface through which a device compiles generated source.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// An LLVM kernel's entry point is a HostEntryPoint.
enum class Dialect : std::uint8_t { CUDA, OpenCL, LLVM };

/// Runs groups [Begin, End), given the address of each argument.
using HostEntryPoint = void (*)(const void *const *Arguments,
                                std::int32_t Begin, std::int32_t End);

/// What generated code may assume of a device.
struct CodeTarget {
  Dialect Language = Dialect::CUDA;
  /// The usual and the largest number of threads in a group, both powers of
  /// two. With 1, groups are iterations that a thread pool runs.
  int GroupSize = 1;
  int MaxGroupSize = 1;
  /// Threads that can exchange values by Shuffle; 1 if none can.
  int SubgroupSize = 1;
  /// How many threads the device runs at once.
  std::int64_t ResidentThreads = 1;
  std::size_t SharedBytes = 0;
  /// The widest access. With groups of 1, the width of a SIMD register, and
  /// accesses need no more than their element's alignment.
  int VectorBytes = 16;
  bool HasFloat64 = true;
  /// Whether Primitive::RoundToBFloat may be used.
  bool HasBFloat16Conversion = false;
  /// Whether AtomicAdd takes U64, in memory that is not shared.
  bool HasWideAtomics = false;

  // The rest matters to the LLVM dialect only.
  /// Whether the processor converts between half and float.
  bool HasHalfInstructions = false;
  /// The symbol that applies a C maths function, such as "expf", to `Lanes`
  /// lanes, which fill `VectorBytes`; empty if there is none. May be null.
  std::function<std::string(std::string_view Function, int Arity, int Lanes)>
      FindVectorRoutine = nullptr;
};

/// Thread-safe; compilations of different kernels run side by side.
class KernelCompiler {
public:
  virtual ~KernelCompiler() = default;

  /// Needs no compiler to be installed.
  virtual const CodeTarget &getTarget() const = 0;

  /// All but the source that decides a binary: the compiler's version, its
  /// options and the architecture.
  virtual Expected<std::string> getIdentity() = 0;

  /// Gives bytes that `load` accepts in any process with the same identity. An
  /// error holds the compiler's log.
  virtual Expected<std::string> compile(const std::string &Source) = 0;

  /// The signature outlives the kernel, and is not checked.
  virtual Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) = 0;
};

} // namespace streamexecutor::detail
