#include <algorithm>

#include "Reference.h"

namespace streamexecutor::bench {
namespace {

std::vector<float> fetchFloats(const Array &A) {
  return getOrDie(A.toVector<float>());
}

Array store(Array A) {
  dieIfError(eval(A));
  return A;
}

Workload runningSum(std::string Name, const Array &X, int Axis) {
  return {std::move(Name), 2 * countBytes(X), [=] { return cumsum(X, Axis); },
          [=](const Array &R) {
            auto GetLastLine = [&](const Array &A) {
              return A.getRank() == 1 ? A : Array(moveaxis(A, Axis, 1)(-1));
            };
            std::vector<float> Line = fetchFloats(GetLastLine(X));
            double Want = std::accumulate(Line.begin(), Line.end(), 0.0);
            return matches(GetLastLine(R)(-1),
                           [&](std::size_t) { return Want; });
          }};
}

Workload sorting(const Array &X) {
  return {"sort", 0, [=] { return sort(X); },
          [=](const Array &R) {
            std::vector<float> Got = fetchFloats(R);
            std::vector<float> Given = fetchFloats(X);
            // Each is a multiple of 2^-24, so these sums are exact.
            return std::ranges::is_sorted(Got) &&
                   std::accumulate(Got.begin(), Got.end(), 0.0) ==
                       std::accumulate(Given.begin(), Given.end(), 0.0);
          }};
}

/// Keeps the elements of `X` where those of `Y` are above 1.
Workload selection(std::string Name, const Array &X, const Array &Y,
                   std::function<Array()> Run) {
  return {std::move(Name), 1.5 * countBytes(X), std::move(Run),
          [=](const Array &R) {
            Values Last = fetchEnd(X);
            Values Deciding = fetchEnd(Y);
            Values Want;
            for (std::size_t I = 0; I < Last.size(); ++I)
              if (Deciding[I] > 1)
                Want.push_back(Last[I]);
            return fetch(R(Slice(-std::ssize(Want), None))) == Want;
          }};
}

Workload lookUp(std::string Name, const Array &Table, const Array &Indices) {
  double Moved = countBytes(Table(0)) * static_cast<double>(Indices.getSize());
  return {std::move(Name), countBytes(Indices) + (2 * Moved),
          [=] { return Array(Table(Indices)); },
          [=](const Array &R) {
            return fetch(R(-1)) ==
                   fetch(Table(getOrDie(Indices(-1).item<std::int64_t>())));
          }};
}

Workload rollStencil(const Array &U) {
  return {"roll_stencil", 2 * countBytes(U),
          [=] {
            return roll(U, 1, 0) + roll(U, -1, 0) + roll(U, 1, 1) +
                   roll(U, -1, 1);
          },
          [=](const Array &R) {
            return matches(R(-1), [A = fetch(U(-2)), B = fetch(U(-1)),
                                   C = fetch(U(0))](std::size_t I) {
              return A[I] + C[I] + B[(I + 1) % B.size()] +
                     B[(I + B.size() - 1) % B.size()];
            });
          }};
}

Workload counting(const Array &X) {
  return {"histogram", countBytes(X),
          [=] { return histogram(X, 256, {0.5, 1.5}).Counts; },
          [=](const Array &R) {
            return getOrDie(R(0).item<std::int64_t>()) ==
                   std::ranges::count_if(fetchFloats(X), [](float Each) {
                     return Each < 0.5F + (1.0F / 256);
                   });
          }};
}

Workload adding(std::string Name, const Shape &Extents, const Array &Indices,
                const Array &Terms) {
  return {std::move(Name), countBytes(Indices) + countBytes(Terms),
          [=] {
            Array Total = zeros(Extents);
            dieIfError(scatterAdd(Total, Indices, Terms));
            return Total;
          },
          [=](const Array &R) {
            auto Targets = getOrDie(Indices.toVector<std::int64_t>());
            std::vector<float> All = fetchFloats(Terms);
            std::size_t Width = All.size() / Targets.size();
            return matches(R(1), [&](std::size_t Column) {
              double Want = 0;
              for (std::size_t I = 0; I < Targets.size(); ++I)
                Want += Targets[I] == 1 ? All[(I * Width) + Column] : 0;
              return Want;
            });
          }};
}

} // namespace

void forEachAlgorithm(const Array &X, const Array &Y, bool Sweep,
                      const std::function<void(const Workload &)> &Measure) {
  std::int64_t N = X.getSize();
  auto Side = static_cast<std::int64_t>(std::sqrt(N));
  Array Square = reshape(X, {Side, Side});
  Array Mask = store(Y > 1);
  auto MakeIndices = [&](std::int64_t Count, std::int64_t Bound) {
    return store(astype((carve(Y, Count) - 0.5) * Bound, DType::Int64) % Bound);
  };
  auto MeasureLinear = [&](std::int64_t Size, const std::string &Suffix) {
    Array A = carve(X, Size);
    Array Own = carve(Mask, Size);
    for (Workload Each :
         {runningSum("cumsum", A, 0), sorting(A),
          selection("select", A, carve(Y, Size), [=] { return Array(A(Own)); }),
          lookUp("take", A, MakeIndices(Size / 4, Size)), counting(A),
          adding("scatter_add", Size / 256, MakeIndices(Size / 4, Size / 256),
                 carve(X, Size / 4))}) {
      Each.Name += Suffix;
      Measure(Each);
    }
  };
  MeasureLinear(N, "");
  Measure(runningSum("cumsum_axis0", Square, 0));
  Measure(runningSum("cumsum_axis1", Square, 1));
  Measure(selection("select_fused", X, X, [=] { return Array(X(X > 1)); }));
  Measure(lookUp("take_rows", reshape(X, {-1, 256}),
                 MakeIndices(N / 256, N / 256)));
  Measure(rollStencil(Square));
  Measure(adding("scatter_add_rows", {64, 16}, MakeIndices(N / 256, 64),
                 carve(X, {N / 256, 16})));
  if (!Sweep)
    return;
  MeasureLinear(N / 10, "/tenth");
  MeasureLinear(N / 100, "/hundredth");
  for (std::int64_t Length : {3, 8, 33, 1000, 100000})
    for (int Axis : {0, 1})
      Measure(runningSum("cumsum_axis" + std::to_string(Axis) + "/" +
                             std::to_string(Length),
                         carve(X, {N / Length, Length}), Axis));
}

} // namespace streamexecutor::bench
