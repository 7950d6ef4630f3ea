/// \file
/// The fixture of the suite that every device must pass.
///
/// Tests that hold a stream at a Gate are in suites named `Gated...`, so that
/// a filter can leave them out under a tool that makes launches block.

#pragma once

#include <cstddef>
#include <thread>
#include <vector>

#include "TestKernels.h"
#include "TestSupport.h"

namespace streamexecutor::test {

using Words = std::vector<Word>;
using WordMemory = GlobalDeviceMemory<Word>;
using WordSlice = GlobalDeviceMemorySlice<Word>;

constexpr std::size_t MiB = std::size_t{1} << 20;

/// Words that differ from each other, and from those of other seeds.
Words makeWords(std::size_t Count, Word Seed = 1);

/// What AxpyKernel leaves in `Y`.
Words axpyOf(Word A, const Words &X, Words Y);

/// Launches AxpyKernel on all of `Y`.
Stream &thenAxpy(Stream &S, const AxpyKernel &Axpy, Word A, const WordSlice &X,
                 const WordSlice &Y);

WordMemory uploadTo(const Device &D, const Words &Values);
Words downloadFrom(const Device &D, const WordSlice &Memory);

/// Opens the gate from another thread, once a call that wrongly fails to wait
/// has had time to show it. A right result does not depend on the delay.
[[nodiscard]] std::jthread openSoon(Gate &Shut);

/// Each helper ends the test if it fails.
class ConformanceTest : public DeviceTest {
protected:
  Stream makeStream() const { return valueOf(device().createStream()); }
  Event makeEvent() const { return valueOf(device().createEvent()); }
  WordMemory allocate(std::size_t Count) const;
  RegisteredHostMemory<Word> pin(const Words &Values) const;
  WordMemory upload(const Words &Values) const {
    return uploadTo(device(), Values);
  }
  Words download(const WordSlice &Memory) const {
    return downloadFrom(device(), Memory);
  }
  template <typename KernelT>
  KernelT load(const MultiKernelLoaderSpec &Spec) const {
    return valueOf(device().createKernel<KernelT>(Spec));
  }
  AxpyKernel loadAxpy() const;

  /// Makes the stream fail with an argument error, which it returns.
  Error breakStream(Stream &S) const;
  std::vector<Device> getOtherDevices() const;
};

inline Words toWords(const RegisteredHostMemory<Word> &Memory) {
  return {Memory.begin(), Memory.end()};
}

} // namespace streamexecutor::test
