#include "ArrayTest.h"

#include <cmath>
#include <numeric>
#include <random>

namespace streamexecutor {

void PrintTo(const Array &A, std::ostream *Out) {
  if (A.isOK())
    *Out << A.getDType() << " array of shape " << A.getShape();
  else
    PrintTo(A.getStatus(), Out);
}

namespace test {

static std::int64_t countElements(const Shape &Extents) {
  return std::accumulate(Extents.begin(), Extents.end(), std::int64_t{1},
                         std::multiplies<>());
}

Integers integersOf(const Array &A) {
  return valueOf(A.toVector<std::int64_t>());
}

Reals realsOf(const Array &A) { return valueOf(A.toVector<double>()); }

double numberOf(const Array &A) { return valueOf(A.item<double>()); }

Array stored(Array A) {
  endTestIfError(eval(A));
  return A;
}

Array iota(const Shape &Extents, DType Type) {
  Integers Values(countElements(Extents));
  std::iota(Values.begin(), Values.end(), 0);
  return asArray(Values, Extents, Type);
}

Integers makeNumbers(std::int64_t Count, unsigned Seed) {
  std::minstd_rand Random(Seed);
  Integers Values(Count);
  for (std::int64_t &Value : Values)
    Value = static_cast<std::int64_t>(Random() % 101) - 50;
  return Values;
}

Array uploadNumbers(const Shape &Extents, DType Type, unsigned Seed) {
  return asArray(makeNumbers(countElements(Extents), Seed), Extents, Type);
}

testing::AssertionResult holds(const Array &A, const Shape &Extents,
                               const Reals &Elements) {
  if (A.isOK() && A.getShape() != Extents)
    return testing::AssertionFailure()
           << "the shape is " << A.getShape() << ", not " << Extents;
  return isNear(A, Elements, 0);
}

testing::AssertionResult isNear(const Array &A, const Reals &Elements,
                                double Tolerance) {
  Expected<Reals> Found = A.toVector<double>();
  if (!Found)
    return testing::AssertionFailure() << Found.takeError().getMessage();
  if (Found->size() != Elements.size())
    return testing::AssertionFailure() << "there are " << Found->size()
                                       << " elements, not " << Elements.size();
  for (std::size_t I = 0; I < Elements.size(); ++I) {
    double Is = (*Found)[I];
    double Should = Elements[I];
    if (Is == Should || (std::isnan(Is) && std::isnan(Should)))
      continue;
    if (std::isinf(Should) ||
        !(std::abs(Is - Should) <= Tolerance * (1 + std::abs(Should))))
      return testing::AssertionFailure()
             << "element " << I << " is " << Is << ", not " << Should;
  }
  return testing::AssertionSuccess();
}

static std::int64_t getGrowth(std::uint64_t From, std::uint64_t To) {
  return static_cast<std::int64_t>(To - From);
}

Meter::Meter(const Device &Watched)
    : Watched(Watched), Start(Watched.getStatistics()) {
  Watched.resetPeakBytesInUse();
}

std::int64_t Meter::getLaunches() const {
  return getGrowth(Start.KernelLaunches,
                   Watched.getStatistics().KernelLaunches);
}

std::int64_t Meter::getCompilations() const {
  return getGrowth(Start.KernelCompilations,
                   Watched.getStatistics().KernelCompilations);
}

std::int64_t Meter::getAddedBytes() const {
  return getGrowth(Start.BytesInUse, Watched.getStatistics().BytesInUse);
}

std::int64_t Meter::getPeakAddedBytes() const {
  return getGrowth(Start.BytesInUse, Watched.getStatistics().PeakBytesInUse);
}

MemoryLimit::MemoryLimit(const Device &Limited, std::int64_t Spare)
    : Limited(Limited), Previous(Limited.getMemoryLimit()) {
  endTestIfError(Limited.trimMemory());
  Limited.setMemoryLimit(Limited.getStatistics().BytesReserved + Spare);
}

void ArrayTest::SetUp() {
  DeviceTest::SetUp();
  if (hasDevice())
    Scope.emplace(Current.emplace(makeStream()));
}

void ArrayTest::TearDown() {
  if (Current) {
    EXPECT_OK(Current->blockHostUntilDone());
  }
}

std::vector<DeviceSlot> getQuickDeviceSlots() {
  std::vector<DeviceSlot> Slots = getDeviceSlots();
  if (std::getenv("SE_TEST_SLOW_DEVICES"))
    return Slots;
  std::erase_if(Slots, [](const DeviceSlot &Slot) {
    return Slot.PlatformName == "OpenCL";
  });
  return Slots;
}

} // namespace test
} // namespace streamexecutor
