/// \file
/// What the workloads use to shape their inputs and check their results.

#pragma once

#include <cmath>
#include <numeric>

#include "Workloads.h"

namespace streamexecutor::bench {

using Values = std::vector<double>;

inline Values fetch(const Array &A) { return getOrDie(A.toVector<double>()); }
inline Values fetchEnd(const Array &A) { return fetch(A(Slice(-1000, None))); }
inline double add(const Values &V) {
  return std::accumulate(V.begin(), V.end(), 0.0);
}
inline double countBytes(const Array &A) {
  return static_cast<double>(A.getSize() * getByteCount(A.getDType()));
}

inline bool matches(const Array &Got,
                    const std::function<double(std::size_t)> &Want) {
  Values All = fetch(Got);
  bool IsShort = getByteCount(Got.getDType()) == 2;
  for (std::size_t I = 0; I < All.size(); ++I)
    if (!(std::abs(All[I] - Want(I)) <=
          (IsShort ? 5e-2 : 2e-4) * (std::abs(Want(I)) + 1e-2)))
      return false;
  return !All.empty();
}

/// The elements from `Offset` on, in this shape.
inline Array carve(const Array &From, const Shape &Extents,
                   std::int64_t Offset = 0) {
  std::int64_t Count = std::accumulate(Extents.begin(), Extents.end(),
                                       std::int64_t{1}, std::multiplies<>());
  return reshape(From(Slice(Offset, Offset + Count)), Extents);
}

} // namespace streamexecutor::bench
