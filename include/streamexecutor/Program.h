/// \file
/// Kernels compiled from source while the program runs.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "streamexecutor/Device.h"

namespace streamexecutor {

namespace detail {
class ProgramState;
} // namespace detail

enum class SourceLanguage : std::uint8_t { CUDA, OpenCL };

struct CompileOptions {
  SourceLanguage Language = SourceLanguage::CUDA;
  /// "NAME" or "NAME=VALUE".
  std::vector<std::string> Defines = {};
  std::vector<std::string> IncludeFolders = {};
  /// Texts, by the name that `#include` gives. They hide files of that name.
  std::map<std::string, std::string> Headers = {};
  /// Instances of kernel templates, such as "tile<32>", to compile with the
  /// rest. They share its global variables.
  std::vector<std::string> Instantiations = {};
  /// Further options of the compiler, such as "--use_fast_math".
  std::vector<std::string> Flags = {};
};

/// What the compiler says that a kernel takes.
struct KernelResources {
  std::int64_t RegistersPerThread = 0;
  std::size_t StaticSharedBytes = 0;
  /// For each thread, spills included.
  std::size_t StackBytes = 0;
  std::size_t SpillStoreBytes = 0;
  std::size_t SpillLoadBytes = 0;
};

/// Source that was compiled for one device: a cheap, copyable handle that any
/// thread may use. Its kernels outlive it.
///
/// A kernel goes by its name in the source, such as "ns::scale" or "tile<32>",
/// or by its mangled name. An instance that the options did not list is
/// compiled when first named, with global variables of its own.
class Program {
public:
  /// Looks in the caches first. An error holds the compiler's log.
  static Expected<Program> compile(const Device &Target,
                                   std::string_view Source,
                                   const CompileOptions &Options = {});
  /// The same for a file, which may include others beside it.
  static Expected<Program> compileFile(const Device &Target,
                                       const std::string &Path,
                                       const CompileOptions &Options = {});

  /// Checks the parameters of `KernelT` as Device::createKernel does.
  template <typename KernelT>
    requires std::is_base_of_v<KernelBase, KernelT>
  Expected<KernelT> createKernel(std::string_view Name) const {
    KernelT Result;
    if (Error E = loadKernel(Name, describe(Result), Result))
      return E;
    return Result;
  }

  /// The compiler's warnings.
  const std::string &getLog() const;

  /// \name Reflection, for NVIDIA's GPUs
  /// @{
  /// The whole module that holds the kernel.
  Expected<std::string> getPTX(std::string_view Name) const;
  /// The kernel's machine code, as text. Needs `nvdisasm`.
  Expected<std::string> getSASS(std::string_view Name) const;
  Expected<KernelResources> getResources(std::string_view Name) const;
  /// @}

  // Copied even when moved, so that none is ever empty.
  Program(const Program &) = default;
  Program &operator=(const Program &) = default;
  ~Program() = default;

private:
  friend class detail::ProgramState;
  explicit Program(std::shared_ptr<detail::ProgramState> State)
      : State(std::move(State)) {}

  template <typename... Params>
  static std::array<KernelParameter, sizeof...(Params)>
  describe(const Kernel<Params...> & /*Typed*/) {
    return {
        detail::ParameterTraits<std::remove_cvref_t<Params>>::Descriptor...};
  }
  Error loadKernel(std::string_view Name,
                   std::span<const KernelParameter> Signature,
                   KernelBase &Result) const;

  std::shared_ptr<detail::ProgramState> State;
};

} // namespace streamexecutor
