/// \file
/// One thread's random operations, each beside plain loops.

#pragma once

#include <atomic>
#include <mutex>
#include <random>

#include "Array/ArrayTest.h"

namespace streamexecutor::test {

/// An Int64 matrix, and what it should hold.
struct Twin {
  std::int64_t &at(std::int64_t Row, std::int64_t Column) {
    return Elements[(Row * Columns) + Column];
  }
  /// Wraps round, so that any matrix can stand for one of another shape.
  std::int64_t get(std::int64_t Row, std::int64_t Column) const {
    return Elements[(Row % Rows * Columns) + (Column % Columns)];
  }

  Array Lazy;
  std::int64_t Rows = 0;
  std::int64_t Columns = 0;
  Integers Elements;
};

/// What the workers share.
struct Commons {
  bool CallsLibraries = true;
  std::vector<Stream> Streams;
  std::mutex Mutex;
  /// Pending values that any worker may read, and none writes.
  std::vector<Twin> Posted;

  std::atomic<std::int64_t> Operations = 0;
  std::atomic<std::int64_t> Comparisons = 0;
  std::atomic<std::int64_t> Shortages = 0;
};

/// Fails the test for a wrong element, or any error but a lack of memory.
class Worker {
public:
  Worker(Commons &Shared, unsigned Seed) : Shared(Shared), Random(Seed) {}

  void step();

private:
  std::int64_t pick(std::int64_t Count) {
    return static_cast<std::int64_t>(Random() % Count);
  }
  bool succeeded(const Error &Outcome, const char *Activity);

  Twin makeNew();
  Twin chooseOperand();
  Twin compute(const Twin &A, const Twin &Other);
  void write(Twin &Target, const Twin &Source);
  void replay(Twin &Target);
  void compare(const Twin &T);

  Commons &Shared;
  std::mt19937 Random;
  std::vector<Twin> Variables;
};

} // namespace streamexecutor::test
