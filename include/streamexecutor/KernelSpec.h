/// \file
/// Loader specs: where a kernel's code is, for each platform.
///
/// A spec borrows the code that it points to. The code must stay alive until
/// the last Device::createKernel call that uses the spec, and no longer.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "streamexecutor/LaunchDimensions.h"

namespace streamexecutor {
namespace detail {
struct SpecAccess;
} // namespace detail

/// Code in one format, and the name of the kernel in it.
class KernelLoaderSpec {
public:
  const std::string &getKernelName() const { return KernelName; }

protected:
  explicit KernelLoaderSpec(std::string_view Name) : KernelName(Name) {}

private:
  std::string KernelName;
};

/// NUL-terminated PTX texts, each for a compute capability and those above it.
class CUDAPTXInMemorySpec : public KernelLoaderSpec {
public:
  /// Major and minor version.
  using ComputeCapability = std::pair<int, int>;

  struct PTXSpec {
    ComputeCapability TheComputeCapability;
    const char *PTXCode;
  };

  CUDAPTXInMemorySpec(std::string_view Name, absl::Span<const PTXSpec> Texts);

  /// The text for the newest capability not above the given one, or null.
  const char *getCode(int Major, int Minor) const;

private:
  std::vector<PTXSpec> Texts;
};

/// A fatbin image, as `nvcc -fatbin` writes it.
class CUDAFatbinInMemorySpec : public KernelLoaderSpec {
public:
  CUDAFatbinInMemorySpec(std::string_view Name, const void *Bytes)
      : KernelLoaderSpec(Name), Bytes(Bytes) {}
  const void *getBytes() const { return Bytes; }

private:
  const void *Bytes;
};

/// A cubin image, as `nvcc -cubin` writes it.
class CUDACubinInMemorySpec : public KernelLoaderSpec {
public:
  CUDACubinInMemorySpec(std::string_view Name, const void *Bytes)
      : KernelLoaderSpec(Name), Bytes(Bytes) {}
  const void *getBytes() const { return Bytes; }

private:
  const void *Bytes;
};

/// NUL-terminated OpenCL C source.
class OpenCLTextInMemorySpec : public KernelLoaderSpec {
public:
  OpenCLTextInMemorySpec(std::string_view Name, const char *Text)
      : KernelLoaderSpec(Name), Text(Text) {}
  const char *getText() const { return Text; }

private:
  const char *Text;
};

/// Code in a file, which Device::createKernel reads.
class KernelFileSpec : public KernelLoaderSpec {
public:
  KernelFileSpec(std::string_view Name, std::string Path)
      : KernelLoaderSpec(Name), Path(std::move(Path)) {}
  const std::string &getPath() const { return Path; }

private:
  std::string Path;
};

/// The block that a host grid function is to compute, all threads of it.
struct HostBlock {
  /// This block's position in the grid.
  std::int64_t X = 0;
  std::int64_t Y = 0;
  std::int64_t Z = 0;
  BlockDimensions BlockSize;
  GridDimensions GridSize;
};

/// One kernel's code for any number of platforms. Adding a format again
/// replaces it. The name may differ between formats, as mangled names do.
///
/// CUDA loads the first of cubin, fatbin, PTX and file that fits the device.
/// Calling a `get` function without its `has` ends the process.
class MultiKernelLoaderSpec {
public:
  /// Takes the addresses of the arguments. That of a memory argument, global
  /// or shared, points to its `T *`. Launched with dimensions 1, 1.
  using HostFunctionTy = std::function<void(const void **)>;
  /// Called once for each block of the grid, from several threads at once.
  using HostGridFunctionTy =
      std::function<void(const void *const *, const HostBlock &)>;

  /// The name given with the first code added; empty if there is none.
  const std::string &getKernelName() const { return KernelName; }

  MultiKernelLoaderSpec &
  addCUDAPTXInMemory(std::string_view Name,
                     absl::Span<const CUDAPTXInMemorySpec::PTXSpec> Texts);
  MultiKernelLoaderSpec &addCUDAFatbinInMemory(std::string_view Name,
                                               const void *Bytes);
  MultiKernelLoaderSpec &addCUDACubinInMemory(std::string_view Name,
                                              const void *Bytes);
  /// The file holds PTX, a cubin or a fatbin; its content says which.
  MultiKernelLoaderSpec &addCUDAFile(std::string_view Name, std::string Path);
  MultiKernelLoaderSpec &addOpenCLTextInMemory(std::string_view Name,
                                               const char *Text);
  MultiKernelLoaderSpec &addOpenCLFile(std::string_view Name, std::string Path);
  MultiKernelLoaderSpec &addHostFunction(std::string_view Name,
                                         HostFunctionTy Function);
  MultiKernelLoaderSpec &addHostFunction(std::string_view Name,
                                         HostGridFunctionTy Function);

  bool hasCUDAPTXInMemory() const { return PTX.has_value(); }
  bool hasCUDAFatbinInMemory() const { return Fatbin.has_value(); }
  bool hasCUDACubinInMemory() const { return Cubin.has_value(); }
  bool hasCUDAFile() const { return CUDAFile.has_value(); }
  bool hasOpenCLTextInMemory() const { return OpenCLText.has_value(); }
  bool hasOpenCLFile() const { return OpenCLFile.has_value(); }
  /// True for a host function of either form.
  bool hasHostFunction() const { return HostFunction || HostGridFunction; }
  bool hasHostGridFunction() const { return HostGridFunction != nullptr; }

  const CUDAPTXInMemorySpec &getCUDAPTXInMemory() const;
  const CUDAFatbinInMemorySpec &getCUDAFatbinInMemory() const;
  const CUDACubinInMemorySpec &getCUDACubinInMemory() const;
  const KernelFileSpec &getCUDAFile() const;
  const OpenCLTextInMemorySpec &getOpenCLTextInMemory() const;
  const KernelFileSpec &getOpenCLFile() const;
  /// Empty unless the host function has this form.
  const HostFunctionTy &getHostFunction() const { return HostFunction; }
  /// Empty unless the host function has this form.
  const HostGridFunctionTy &getHostGridFunction() const {
    return HostGridFunction;
  }

private:
  friend struct detail::SpecAccess;
  MultiKernelLoaderSpec &named(std::string_view Name);

  std::string KernelName;
  std::optional<CUDAPTXInMemorySpec> PTX;
  std::optional<CUDAFatbinInMemorySpec> Fatbin;
  std::optional<CUDACubinInMemorySpec> Cubin;
  std::optional<KernelFileSpec> CUDAFile;
  std::optional<OpenCLTextInMemorySpec> OpenCLText;
  std::optional<KernelFileSpec> OpenCLFile;
  HostFunctionTy HostFunction;
  HostGridFunctionTy HostGridFunction;
  /// Why se-kernelc made none.
  std::string WhyNoHostCode;
};

} // namespace streamexecutor
