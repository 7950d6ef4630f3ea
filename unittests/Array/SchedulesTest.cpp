/// \file
/// Shapes, axes and views that between them reach every kind of kernel.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "Model.h"

namespace streamexecutor::test {
namespace {

enum class Arrangement : std::uint8_t { Packed, Offset, Reversed, Transposed };

struct Case {
  const char *Name;
  Integers Extents;
  Integers Axes;
  Arrangement Form = Arrangement::Packed;
  /// Also run where compiling is slow.
  bool IsSample = false;
};

std::vector<Case> getCases() {
  using enum Arrangement;
  return {
      {"one element", {1}, {0}},
      {"short", {31}, {0}},
      {"just over a group", {257}, {0}, Reversed},
      {"split", {100003}, {0}, Offset, true},
      {"split and aligned", {1 << 18}, {0}},
      {"tiny rows", {1000, 3}, {1}, Packed, true},
      {"short rows", {257, 16}, {1}, Packed, true},
      {"odd rows", {33, 101}, {1}, Offset},
      {"many odd rows", {35001, 33}, {1}, Packed, true},
      {"rows on chip", {9, 4096}, {1}},
      {"few long rows", {3, 50001}, {1}, Reversed},
      {"columns", {64, 260}, {0}, Packed, true},
      {"short columns", {3, 1001}, {0}, Offset},
      {"split columns", {1500, 67}, {0}},
      {"many splits of columns", {40001, 33}, {0}, Packed, true},
      {"narrow", {40001, 3}, {0}, Packed, true},
      {"transposed rows", {70, 300}, {1}, Transposed},
      {"transposed columns", {300, 70}, {0}, Transposed},
      {"all of a transpose", {130, 257}, {0, 1}, Transposed},
      {"all of a padded matrix", {301, 130}, {0, 1}, Offset},
      {"three transposed rows", {3, 4099}, {1}, Transposed, true},
      {"nine transposed rows", {9, 1031}, {1}, Transposed},
      {"middle axis", {5, 129, 12}, {1}, Packed, true},
      {"many small planes", {2, 46001, 5, 3}, {2}, Packed, true},
      {"outer axes", {37, 6, 41}, {0, 2}, Reversed},
      {"alternate axes", {3, 5, 7, 9, 2}, {1, 3}, Transposed},
      {"axes of extent 1", {1, 40, 1}, {0, 2}},
      {"more rows than a grid's Y axis", {280001, 2}, {1}},
  };
}

/// A case's operand, on the device and on the host.
struct Operand {
  Array Lazy;
  Model Eager;
};

Operand arrange(const Case &C, DType Type) {
  Integers Extents = C.Extents;
  std::int64_t Last = std::ssize(Extents) - 1;
  if (C.Form == Arrangement::Transposed)
    std::ranges::reverse(Extents);
  if (C.Form == Arrangement::Offset)
    ++Extents[Last];
  Array Whole = uploadNumbers(Extents, Type);
  Model Eager(Extents, makeNumbers(Whole.getSize()));
  if (C.Form == Arrangement::Offset)
    return {Whole(Ellipsis, Slice(1, None)),
            Eager.slice(Last, 1, C.Extents[Last], 1)};
  if (C.Form == Arrangement::Reversed)
    return {flip(Whole, -1),
            Eager.slice(Last, Extents[Last] - 1, Extents[Last], -1)};
  if (C.Form == Arrangement::Packed)
    return {Whole, Eager};
  Integers Axes(Extents.size());
  std::iota(Axes.rbegin(), Axes.rend(), 0);
  return {transpose(Whole), Eager.permute(Axes)};
}

double sumOf(const Integers &Group) {
  return std::accumulate(Group.begin(), Group.end(), 0.0);
}

double varianceOf(const Integers &Group) {
  auto Count = static_cast<double>(Group.size());
  double Mean = sumOf(Group) / Count;
  double Total = 0;
  for (std::int64_t Element : Group)
    Total += std::pow(static_cast<double>(Element) - Mean, 2);
  return Total / Count;
}

/// Composes maps `t -> a * t + b` modulo 2^32, held as `a << 32 | b`. Any
/// change of order shows in the result.
template <typename T> T compose(const T &First, const T &Second) {
  constexpr std::uint64_t Low = 0xffffffff;
  T Scale = Second >> 32;
  return ((First >> 32) * Scale) << 32 |
         (((First & Low) * Scale + (Second & Low)) & Low);
}

template <typename T> T toMap(const T &Number) {
  return (Number * 6 + 5) << 32 | (Number * Number + 1);
}

class Schedules : public ArrayTest {
protected:
  static void forEachCase(const std::function<void(const Case &)> &Check) {
    for (const Case &C : getCases()) {
      SCOPED_TRACE(C.Name);
      if (C.IsSample || !compilesSlowly())
        Check(C);
    }
  }
};
SE_TEST_ON_EVERY_DEVICE(Schedules);

TEST_P(Schedules, ReduceAsPlainLoopsDo) {
  forEachCase([](const Case &C) {
    auto [X, Eager] = arrange(C, DType::Float32);
    Reals Sums, Firsts, Variances;
    for (const Integers &Group : Eager.group(C.Axes)) {
      Sums.push_back(2 * sumOf(Group));
      Firsts.push_back(
          static_cast<double>(std::ranges::min_element(Group) - Group.begin()));
      Variances.push_back(varianceOf(Group));
    }
    Array Sum = sum(X * 2, C.Axes);
    Array First = argmin(X, C.Axes);
    Array Variance = var(X, C.Axes);
    ASSERT_OK(eval(Sum, First, Variance));
    EXPECT_TRUE(isNear(Sum, Sums, 0));
    EXPECT_TRUE(isNear(First, Firsts, 0));
    EXPECT_TRUE(isNear(Variance, Variances, 1e-4));
  });
}

TEST_P(Schedules, KeepTheOrderOfAUsersOperation) {
  forEachCase([](const Case &C) {
    auto [X, Eager] = arrange(C, DType::Int64);
    std::vector<std::uint64_t> Expected;
    for (const Integers &Group : Eager.group(C.Axes)) {
      std::uint64_t Result = toMap<std::uint64_t>(7);
      for (std::int64_t Element : Group)
        Result = compose(Result, toMap<std::uint64_t>(Element));
      Expected.push_back(Result);
    }
    Array Found = reduce(toMap(astype(X, DType::UInt64)), compose<Array>,
                         C.Axes, Initial(toMap<std::uint64_t>(7)));
    EXPECT_EQ(valueOf(Found.toVector<std::uint64_t>()), Expected);
  });
}

TEST_P(Schedules, FeedReductionsBackIntoTheirRows) {
  forEachCase([](const Case &C) {
    auto [X, Eager] = arrange(C, DType::Float32);
    Array E = exp((X - max(X, C.Axes, KeepDims)) / 16);
    Reals Found = realsOf(E / sum(E, C.Axes, KeepDims));

    Integers Places(Found.size());
    std::iota(Places.begin(), Places.end(), 0);
    Integers Elements = Eager.getElements();
    double WorstError = 0;
    for (const Integers &Row : Model(C.Extents, Places).group(C.Axes)) {
      auto Weigh = [&](std::int64_t Place) {
        return std::exp(static_cast<double>(Elements[Place]) / 16);
      };
      double Total = 0;
      for (std::int64_t Place : Row)
        Total += Weigh(Place);
      for (std::int64_t Place : Row) {
        double Error = std::abs(Found[Place] * Total / Weigh(Place) - 1);
        WorstError = std::isnan(Error) ? Infinity : std::max(WorstError, Error);
      }
    }
    EXPECT_LT(WorstError, 1e-4);
  });
}

TEST_P(Schedules, ScanManyShortRows) {
  for (auto [Length, Columns, Type] :
       {std::tuple(3, 1, DType::Complex64), std::tuple(6, 1, DType::Float32),
        std::tuple(33, 1, DType::Float32), std::tuple(5, 3, DType::Int64),
        std::tuple(4, 4, DType::Float32)}) {
    const int Planes = (1 << 21) / (Length + 3) / (Columns % 2 ? Columns : 1);
    Integers Wanted = makeNumbers(Planes * Length * Columns);
    for (std::int64_t I = 0; I < std::ssize(Wanted); ++I)
      Wanted[I] += I / Columns % Length ? Wanted[I - Columns] : 0;
    Array X = uploadNumbers({Planes, Length, Columns}, Type);
    EXPECT_TRUE(integersOf(cumsum(X, 1)) == Wanted) << Length;
  }
}

TEST_P(Schedules, MapLongRowsThatStartAnywhere) {
  for (DType Type : {DType::Int8, DType::Float16, DType::Float32}) {
    for (std::int64_t Length : {4099, 4104}) {
      SCOPED_TRACE(testing::Message() << Type << " " << Length);
      constexpr std::int64_t Rows = 68;
      const Integers Numbers = makeNumbers(Rows * Length);
      Integers Turned =
          Model({Length, Rows}, Numbers).permute({1, 0}).getElements();
      EXPECT_TRUE(integersOf(copy(transpose(
                      uploadNumbers({Length, Rows}, Type)))) == Turned);

      Integers Steps;
      for (std::int64_t I = 0; I < (Rows - 1) * Length; ++I)
        if (I % Length >= 2)
          Steps.push_back(Numbers[I + Length - 2] - Numbers[I]);
      Array X = uploadNumbers({Rows, Length}, Type);
      EXPECT_TRUE(integersOf(X(Slice(1, None), Slice(None, -2)) -
                             X(Slice(None, -1), Slice(2, None))) == Steps);
    }
  }
}

TEST_P(Schedules, ReduceRowsThatShareAnInput) {
  for (auto [Count, Length, Columns] :
       {std::tuple(700, 701, 3), std::tuple(2, 100003, 4)}) {
    const Integers Points = makeNumbers(Length * Columns);
    const Integers Weights = makeNumbers(Count * Length, 2);
    Integers Wanted(Count * Columns);
    for (int I = 0; I < Count * Length; ++I)
      for (int K = 0; K < Columns; ++K)
        Wanted[(I / Length * Columns) + K] +=
            Weights[I] * Points[(I % Length * Columns) + K];
    Array ByRows = uploadNumbers({Count, Length}, DType::Int32, 2);
    Array ByColumns = transpose(stored(copy(transpose(ByRows))));
    Array Shared = uploadNumbers({Length, Columns}, DType::Int32);
    for (const Array &Each : {ByRows, ByColumns})
      EXPECT_EQ(integersOf(sum(expandDims(Each, 2) * Shared, 1)), Wanted);
  }
}

TEST_P(Schedules, MapEveryArrangementAndWidth) {
  constexpr std::array Types = {DType::Int8, DType::Float16, DType::Float32,
                                DType::Float64, DType::Complex64};
  std::size_t Turn = 0;
  forEachCase([&](const Case &C) {
    auto [X, Eager] = arrange(C, Types[Turn++ % Types.size()]);
    Integers Expected = Eager.getElements();
    Integers Other = makeNumbers(Eager.getSize(), 2);
    for (std::size_t I = 0; I < Expected.size(); ++I)
      Expected[I] -= Other[I];
    Array Y = asArray(Other, C.Extents, X.getDType());
    EXPECT_EQ(integersOf(X - Y), Expected);
    X -= Y;
    EXPECT_EQ(integersOf(X), Expected);
  });
}

TEST_P(Schedules, GiveTheSameInEitherDirection) {
  // Large enough for launches to take turns in going backwards.
  constexpr std::int64_t Side = 1031;
  Array X = stored(sin(iota({Side, Side}, DType::Float32)));
  const std::function<Array()> Work[] = {
      [&] { return 2 * X; }, [&] { return transpose(X) + X; },
      [&] { return sum(X, 0); }, [&] { return sum(X, 1); },
      [&] { return cumsum(X, 1); }};
  for (const auto &Compute : Work) {
    Array First = stored(Compute());
    Array Second = stored(Compute());
    EXPECT_EQ(valueOf(First.toVector<float>()),
              valueOf(Second.toVector<float>()));
  }
}

TEST_P(Schedules, SumToTheSameBitsEveryTime) {
  Array X = stored(sin(iota(300007, DType::Float32)) * 1000);
  double First = numberOf(sum(X));
  for (int Run = 0; Run < 20; ++Run)
    EXPECT_EQ(numberOf(sum(X)), First);
}

} // namespace
} // namespace streamexecutor::test
