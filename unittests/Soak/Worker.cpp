#include "Worker.h"

#include <algorithm>

#include "streamexecutor/FFT.h"
#include "streamexecutor/Linalg.h"

namespace streamexecutor::test {
namespace {

using Position = std::int64_t;
using Formula = std::function<std::int64_t(Position, Position)>;

/// Keeps elements so small that floats hold their products exactly.
constexpr std::int64_t Mask = 1023;
constexpr std::size_t VariableCount = 6;

Twin define(Array Lazy, Position Rows, Position Columns, const Formula &Each) {
  Twin T = {std::move(Lazy), Rows, Columns, Integers(Rows * Columns)};
  for (Position I = 0; I < Rows; ++I)
    for (Position J = 0; J < Columns; ++J)
      T.at(I, J) = Each(I, J);
  return T;
}

Twin resize(const Twin &T, Position Rows, Position Columns) {
  Array Lazy = T.Lazy;
  if (Rows > T.Rows || Columns > T.Columns)
    Lazy = tile(Lazy, {(Rows / T.Rows) + 1, (Columns / T.Columns) + 1});
  return define(Lazy(Slice(0, Rows), Slice(0, Columns)), Rows, Columns,
                [&](Position I, Position J) { return T.get(I, J); });
}

Twin sortRows(Twin T) {
  T.Lazy = sort(T.Lazy);
  for (Position I = 0; I < T.Rows; ++I)
    std::sort(&T.at(I, 0), &T.at(I, 0) + T.Columns);
  return T;
}

Twin sumDown(Twin T) {
  T.Lazy = cumsum(T.Lazy, 0) & Mask;
  for (Position I = 1; I < T.Rows; ++I)
    for (Position J = 0; J < T.Columns; ++J)
      T.at(I, J) = (T.at(I, J) + T.at(I - 1, J)) & Mask;
  return T;
}

Twin subtractFromMaxima(Twin T) {
  T.Lazy = max(T.Lazy, 1, KeepDims) - T.Lazy;
  for (Position I = 0; I < T.Rows; ++I) {
    std::span Row(&T.at(I, 0), T.Columns);
    const std::int64_t Most = std::ranges::max(Row);
    for (std::int64_t &Each : Row)
      Each = Most - Each;
  }
  return T;
}

Twin multiplyMatrices(const Twin &A, const Twin &Other) {
  const Twin B = resize(Other, A.Columns, 3);
  Array Product = matmul(astype(A.Lazy, DType::Float64), B.Lazy);
  return define(astype(Product, DType::Int64) & Mask, A.Rows, 3,
                [&](Position I, Position J) {
                  std::int64_t Total = 0;
                  for (Position K = 0; K < A.Columns; ++K)
                    Total += A.get(I, K) * B.get(K, J);
                  return Total & Mask;
                });
}

} // namespace

bool Worker::succeeded(const Error &Outcome, const char *Activity) {
  if (!Outcome)
    return true;
  EXPECT_THAT(Outcome, failsWith(absl::StatusCode::kResourceExhausted))
      << Activity;
  ++Shared.Shortages;
  return false;
}

Twin Worker::makeNew() {
  constexpr std::array Extents = {1, 3, 17, 64, 257};
  Twin T = define({}, Extents[pick(4)], Extents[pick(5)],
                  [&](Position, Position) { return pick(Mask + 1); });
  T.Lazy = asArray(T.Elements, {T.Rows, T.Columns});
  return T;
}

Twin Worker::chooseOperand() {
  std::lock_guard Lock(Shared.Mutex);
  const std::vector<Twin> &From =
      pick(4) == 0 && !Shared.Posted.empty() ? Shared.Posted : Variables;
  return From[pick(std::ssize(From))];
}

Twin Worker::compute(const Twin &A, const Twin &Other) {
  const Twin B = resize(Other, A.Rows, A.Columns);
  auto Define = [&](Array Lazy, const Formula &Each) {
    return define(std::move(Lazy), A.Rows, A.Columns, Each);
  };
  switch (pick(Shared.CallsLibraries ? 10 : 8)) {
  case 0:
    return define(copy(transpose(A.Lazy)), A.Columns, A.Rows,
                  [&](Position I, Position J) { return A.get(J, I); });
  case 1:
    return Define(roll(A.Lazy, -1, 1),
                  [&](Position I, Position J) { return A.get(I, J + 1); });
  case 2:
    return Define(
        takeAlongAxis(A.Lazy, B.Lazy % A.Columns),
        [&](Position I, Position J) { return A.get(I, B.get(I, J)); });
  case 3:
    return sortRows(A);
  case 4:
    return sumDown(A);
  case 5:
    return subtractFromMaxima(A);
  case 8:
    return multiplyMatrices(A, Other);
  case 9:
    return Define(
        astype(round(real(fft::ifft(fft::fft(A.Lazy)))), DType::Int64),
        [&](Position I, Position J) { return A.get(I, J); });
  default:
    return Define(((3 * A.Lazy) + B.Lazy) & Mask, [&](Position I, Position J) {
      return ((3 * A.get(I, J)) + B.get(I, J)) & Mask;
    });
  }
}

/// A write that fails must change nothing.
void Worker::write(Twin &Target, const Twin &Source) {
  const Position First = pick(Target.Rows);
  const Twin Part = resize(Source, Target.Rows - First, Target.Columns);
  if (!succeeded(Part.Lazy.getStatus(), "a write's source"))
    return;
  const bool Mixes = pick(2) == 0;
  if (Mixes)
    Target.Lazy(Slice(First, None)) ^= Part.Lazy;
  else
    Target.Lazy(Slice(First, None)) = Part.Lazy;
  if (!succeeded(Target.Lazy.takeError(), "a write"))
    return;
  for (Position I = 0; I < Part.Rows; ++I)
    for (Position J = 0; J < Part.Columns; ++J)
      Target.at(First + I, J) =
          Part.get(I, J) ^ (Mixes ? Target.at(First + I, J) : 0);
}

void Worker::replay(Twin &Target) {
  Expected<Stream> Own = getCurrentDevice().createStream();
  if (!succeeded(Own.takeError(), "a new stream"))
    return;
  Expected<Graph> Step =
      Own->capture([&] { Target.Lazy.assign((Target.Lazy + 5) & Mask); });
  if (!succeeded(Step.takeError(), "a capture") ||
      !succeeded(Own->thenReplay(*Step).getStatus(), "a replay"))
    return;
  for (std::int64_t &Each : Target.Elements)
    Each = (Each + 5) & Mask;
}

void Worker::compare(const Twin &T) {
  Expected<Integers> Elements = T.Lazy.toVector<std::int64_t>();
  if (!succeeded(Elements.takeError(), "a read"))
    return;
  EXPECT_EQ(T.Lazy.getShape(), Shape(T.Rows, T.Columns));
  EXPECT_EQ(*Elements, T.Elements);
  ++Shared.Comparisons;
}

void Worker::step() {
  ++Shared.Operations;
  StreamScope Scope(Shared.Streams[pick(std::ssize(Shared.Streams))]);
  if (Variables.size() < VariableCount) {
    if (Twin T = makeNew(); succeeded(T.Lazy.getStatus(), "an upload"))
      Variables.push_back(std::move(T));
    return;
  }
  const std::int64_t Name = pick(VariableCount);
  Twin &Own = Variables[Name];
  const std::int64_t Kind = pick(32);
  if (Kind < 14) {
    Twin Result = compute(chooseOperand(), chooseOperand());
    if (succeeded(Result.Lazy.getStatus(), "an operation"))
      Own = std::move(Result);
    // Long pending chains are nearly all new kernels, and only keep the
    // compiler busy.
    if (pick(4) != 0)
      succeeded(eval(Own.Lazy), "eval");
  } else if (Kind < 18) {
    write(Own, chooseOperand());
  } else if (Kind < 19) {
    replay(Own);
  } else if (Kind < 21) {
    Twin Gift = Own;
    Gift.Lazy = copy(Own.Lazy);
    std::lock_guard Lock(Shared.Mutex);
    if (Shared.Posted.size() == VariableCount)
      Shared.Posted.erase(Shared.Posted.begin());
    Shared.Posted.push_back(std::move(Gift));
  } else if (Kind < 23) {
    Variables.erase(Variables.begin() + Name);
  } else {
    compare(chooseOperand());
  }
}

} // namespace streamexecutor::test
