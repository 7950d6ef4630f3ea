/// \file
/// Kernels that run on the CPU, and the arguments that a launch keeps for them.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Bytes that are aligned as a GPU's allocations are.
struct alignas(256) AlignedBytes {
  std::byte Bytes[256];
};

/// A launch's own copy of its arguments. Filling it again allocates nothing
/// once it has held as many.
class HostArguments {
public:
  void assign(std::span<const KernelParameter> Signature,
              std::span<const KernelArgument> Arguments);

  /// The address of each value, or of each memory argument's pointer.
  const void **getAddresses() { return Addresses.data(); }

  /// The same, with the shared-memory arguments pointing to scratch that
  /// belongs to the calling thread until its next call.
  const void **getAddressesWithScratch();

private:
  struct SharedArgument {
    std::size_t Index;
    std::size_t ByteCount;
  };

  std::vector<AlignedBytes> Values;
  std::vector<const void *> Addresses;
  std::vector<SharedArgument> Shared;
};

class HostKernel : public PlatformKernel {
public:
  static constexpr std::int64_t MaxThreadsPerBlock = 1024;
  static constexpr std::size_t MaxSharedBytes = std::size_t{16} << 20;

  HostKernel(std::string Name, std::span<const KernelParameter> Signature)
      : Name(std::move(Name)), Signature(Signature) {}

  std::string getName() const override { return Name; }
  KernelAttributes getAttributes() const override;
  Expected<LaunchSize> suggestLaunchSize(std::size_t SharedBytes) override;
  std::span<const KernelParameter> getSignature() const { return Signature; }

  /// Checks what the device's limits do not cover.
  virtual Error checkLaunch(const BlockDimensions & /*Block*/,
                            const GridDimensions & /*Grid*/) const {
    return Error::success();
  }
  /// Whether launches that were queued before their stream failed still run.
  virtual bool runsAfterFailure() const { return false; }
  /// Runs the whole grid.
  virtual Error run(HostArguments &Arguments, const BlockDimensions &Block,
                    const GridDimensions &Grid) const = 0;

private:
  std::string Name;
  std::span<const KernelParameter> Signature;
};

Expected<std::unique_ptr<PlatformKernel>>
loadHostFunction(const MultiKernelLoaderSpec &Spec,
                 std::span<const KernelParameter> Signature);

} // namespace streamexecutor::detail
