/// \file
/// A fixture that runs Kernels.cu as each compiler builds it.

#pragma once

#include "TestSupport.h"
#include "streamexecutor/Array.h"
#include "streamexecutor/Program.h"
#include "streamexecutor/device/All.h"

namespace streamexecutor::test {

using device::View;

struct Build {
  const char *Compiler;
  const char *PlatformName;
};

/// Such as "nvcc_CUDA".
std::ostream &operator<<(std::ostream &Out, const Build &Named);
std::vector<Build> getBuilds();

class DeviceHeaderTest : public testing::TestWithParam<Build> {
protected:
  /// Makes the stream the current one of arrays.
  void SetUp() override;

  Stream &stream() { return *Own; }
  Device getDevice() const { return Own->getDevice(); }

  template <typename... Params> Kernel<Params...> load(const char *Name) {
    using Typed = Kernel<Params...>;
    return valueOf(Compiled ? Compiled->createKernel<Typed>(Name)
                            : getDevice().createKernel<Typed>(getSpec(Name)));
  }

  template <typename T> static std::vector<T> read(const Array &A) {
    return valueOf(A.toVector<T>());
  }

private:
  static MultiKernelLoaderSpec getSpec(const char *Name);

  std::optional<Stream> Own;
  std::optional<StreamScope> Scope;
  std::optional<Program> Compiled;
};

} // namespace streamexecutor::test

#define SE_TEST_EVERY_BUILD(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(getBuilds()),            \
                           testing::PrintToStringParamName())
