/// \file
/// When and where pending arrays are computed.

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "streamexecutor/array/Handle.h"

namespace streamexecutor {
namespace detail {
Error evaluateArrays(std::span<const Array *const> Arrays);
} // namespace detail

/// Enqueues the work for these arrays, fused together where it can be, and
/// stores them. Gives the first error; the other arrays are still evaluated.
template <typename... Arrays>
  requires(std::is_convertible_v<const Arrays &, const Array &> && ...)
Error eval(const Arrays &...Each) {
  return detail::evaluateArrays(
      std::array<const Array *, sizeof...(Each)>{&detail::toArray(Each)...});
}

template <typename Range>
  requires requires(const Range &Arrays) {
    static_cast<const Array *>(&*std::begin(Arrays));
  }
Error eval(const Range &Arrays) {
  std::vector<const Array *> Pointers;
  for (const Array &Each : Arrays)
    Pointers.push_back(&Each);
  return detail::evaluateArrays(Pointers);
}

/// Evaluates whatever still reads wrapped memory, then waits for the current
/// stream and gives its status.
Error synchronize();

/// The kernels that evaluating `A` would run, why fusion was cut between them,
/// and their source. Runs and compiles nothing. The text is for people.
std::string explain(const Array &A);

/// This thread's innermost StreamScope, or else its own stream on
/// PlatformManager::getDefaultDevice(). If that gives an error, new arrays fail
/// with it, and these two end the process as getOrDie does.
Stream &getCurrentStream();
Device getCurrentDevice();

/// Makes a stream this thread's current one. The stream must outlive the scope.
class StreamScope {
public:
  explicit StreamScope(Stream &Current);
  StreamScope(const StreamScope &) = delete;
  StreamScope &operator=(const StreamScope &) = delete;
  ~StreamScope();

private:
  Stream *Previous;
};

} // namespace streamexecutor
