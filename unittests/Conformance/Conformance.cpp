#include "Conformance.h"

#include <algorithm>
#include <chrono>

namespace streamexecutor::test {

Words makeWords(std::size_t Count, Word Seed) {
  Words Values(Count);
  Word Next = Seed * 0x85EBCA6BU;
  for (Word &Value : Values)
    Value = Next += 0x9E3779B1U;
  return Values;
}

Words axpyOf(Word A, const Words &X, Words Y) {
  for (std::size_t I = 0; I < Y.size(); ++I)
    Y[I] += A * X[I];
  return Y;
}

Stream &thenAxpy(Stream &S, const AxpyKernel &Axpy, Word A, const WordSlice &X,
                 const WordSlice &Y) {
  constexpr std::size_t Threads = 64;
  std::size_t Count = Y.getElementCount();
  return S.thenLaunch(Threads, Count / Threads + 1, Axpy, A, X, Y,
                      static_cast<Word>(Count));
}

WordMemory uploadTo(const Device &D, const Words &Values) {
  WordMemory Memory = valueOf(D.allocateDeviceMemory<Word>(Values.size()));
  endTestIfError(D.synchronousCopyH2D(Values, Memory));
  return Memory;
}

Words downloadFrom(const Device &D, const WordSlice &Memory) {
  Words Values(Memory.getElementCount());
  endTestIfError(D.synchronousCopyD2H(Memory, Values));
  return Values;
}

std::jthread openSoon(Gate &Shut) {
  return std::jthread([&Shut] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    Shut.open();
  });
}

WordMemory ConformanceTest::allocate(std::size_t Count) const {
  return valueOf(device().allocateDeviceMemory<Word>(Count));
}

RegisteredHostMemory<Word> ConformanceTest::pin(const Words &Values) const {
  auto Memory = valueOf(device().allocateHostMemory<Word>(Values.size()));
  std::ranges::copy(Values, Memory.begin());
  return Memory;
}

AxpyKernel ConformanceTest::loadAxpy() const {
  return load<AxpyKernel>(getAxpySpec());
}

Error ConformanceTest::breakStream(Stream &S) const {
  WordMemory Nothing = allocate(0);
  Error Failure = S.thenCopyD2D(Nothing, Nothing, 12345).getStatus();
  EXPECT_THAT(Failure, failsWith("12345"));
  return Failure;
}

std::vector<Device> ConformanceTest::getOtherDevices() const {
  std::vector<Device> Others = getAllDevices();
  std::erase(Others, device());
  return Others;
}

} // namespace streamexecutor::test
