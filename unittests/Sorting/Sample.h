/// \file
/// Keys of any type on the host, and their order by std::stable_sort.

#pragma once

#include <complex>

#include "Array/ArrayTest.h"

namespace streamexecutor::test {

class Sample {
public:
  /// Arbitrary bits, mixed with repeats, zeros of both signs, infinities, the
  /// extreme integers, and NaNs of both signs and several payloads.
  Sample(DType Type, const Shape &Extents, unsigned Seed = 1);
  /// What the array holds.
  explicit Sample(const Array &A);

  Array upload() const;

  /// Whether `Values` and `Positions` are the first `Count` of each sorted
  /// slice, bit for bit; all of them if it is negative.
  testing::AssertionResult startsWith(const Array &Values,
                                      const Array &Positions, int Axis,
                                      SortOrder Order,
                                      std::int64_t Count = -1) const;

private:
  std::complex<long double> decode(std::int64_t Index) const;

  DType Type;
  Shape Extents;
  std::vector<std::uint8_t> Bytes;
};

/// Checks sort and argsort.
testing::AssertionResult sortsRightly(const Array &A, int Axis = -1,
                                      SortOrder Order = SortOrder::Ascending);

std::vector<DeviceSlot> getGPUAndHostSlots();

} // namespace streamexecutor::test

/// Leaves out OpenCL on a CPU, which takes seconds to compile each sort.
#define SE_TEST_ON_GPUS_AND_HOST(Suite)                                        \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite,                                                                 \
      ::testing::ValuesIn(::streamexecutor::test::getGPUAndHostSlots()),       \
      ::testing::PrintToStringParamName())
