/// \file
/// Runs random programs on arrays and on the eager model. For other programs,
/// pass `--gtest_random_seed`.

#include <algorithm>
#include <numeric>
#include <random>
#include <sstream>

#include "Model.h"

namespace streamexecutor::test {
namespace {

struct Twin {
  Array Lazy;
  Model Eager;
};

enum class Operator : std::uint8_t { Add, Subtract, Multiply, Maximum };

std::int64_t compute(Operator Op, std::int64_t A, std::int64_t B) {
  auto X = static_cast<std::uint64_t>(A);
  auto Y = static_cast<std::uint64_t>(B);
  if (Op == Operator::Maximum)
    return std::max(A, B);
  if (Op == Operator::Multiply)
    return static_cast<std::int64_t>(X * Y);
  return static_cast<std::int64_t>(Op == Operator::Add ? X + Y : X - Y);
}

Array compute(Operator Op, Array A, Array B) {
  auto *Function = std::array{add, subtract, multiply,
                              maximum}[static_cast<std::size_t>(Op)];
  return Function(std::move(A), std::move(B));
}

/// `B` broadcasts to `A`'s shape.
Model compute(Operator Op, const Model &A, const Model &B) {
  Integers Elements = A.getElements();
  Integers Right = B.broadcastTo(A.getExtents()).getElements();
  for (std::size_t I = 0; I < Elements.size(); ++I)
    Elements[I] = compute(Op, Elements[I], Right[I]);
  return {A.getExtents(), Elements};
}

class Program {
public:
  Program(unsigned Seed, std::array<Stream, 2> &Streams)
      : Random(Seed), Streams(Streams) {
    while (Variables.size() < 5)
      Variables.push_back(makeNew());
  }

  void run(int Steps) {
    for (int Step = 0; Step < Steps && !testing::Test::HasFailure(); ++Step) {
      StreamScope Scope(Streams[pick(4) == 0]);
      runStatement(pick(std::ssize(Variables)));
    }
    for (std::int64_t Name = 0; Name < std::ssize(Variables); ++Name)
      check(Name);
  }

private:
  std::int64_t pick(std::int64_t Count) {
    return static_cast<std::int64_t>(Random() % Count);
  }

  void runStatement(std::int64_t Name) {
    std::int64_t Kind = pick(16);
    Log << '\n';
    if (Kind < 7) {
      Log << 'V' << Name << " = ";
      Variables[Name] = makeExpression(3);
    } else if (Kind < 8) {
      Log << 'V' << Name << " = ";
      Variables[Name] = makeNew();
    } else if (Kind < 13) {
      write(Name);
    } else if (Kind < 14) {
      std::int64_t Other = pick(std::ssize(Variables));
      Log << "eval V" << Name << " V" << Other;
      EXPECT_OK(eval(Variables[Name].Lazy, Variables[Other].Lazy)) << Log.str();
    } else {
      check(Name);
    }
  }

  void check(std::int64_t Name) {
    if (testing::Test::HasFailure())
      return;
    Log << "read V" << Name << ' ';
    const auto &[Lazy, Eager] = Variables[Name];
    Expected<Integers> Elements = Lazy.toVector<std::int64_t>();
    ASSERT_OK(Elements) << Log.str();
    EXPECT_EQ(Lazy.getShape(), Shape(Eager.getExtents())) << Log.str();
    EXPECT_EQ(*Elements, Eager.getElements()) << Log.str();
  }

  void write(std::int64_t Name) {
    Log << 'V' << Name;
    Twin Target = Variables[Name];
    for (std::int64_t Views = pick(3); Views > 0; --Views)
      Target = makeView(std::move(Target));
    bool Adds = pick(2) == 0;
    Log << (Adds ? " += " : " <- ");
    bool ReadsItself = pick(3) == 0;
    if (ReadsItself)
      Log << 'V' << Name;
    Twin Source = fit(ReadsItself ? Variables[Name] : makeExpression(2),
                      Target.Eager.getExtents());
    if (Adds)
      Target.Lazy += std::move(Source.Lazy);
    else
      Target.Lazy.assign(std::move(Source.Lazy));
    if (Target.Eager.isReadOnly()) {
      EXPECT_THAT(Target.Lazy.takeError(), failsWith("read-only")) << Log.str();
      return;
    }
    Model Result = Adds ? compute(Operator::Add, Target.Eager, Source.Eager)
                        : Source.Eager.broadcastTo(Target.Eager.getExtents());
    Target.Eager.assign(Result.getElements());
  }

  Twin makeNew() {
    Integers Extents(1 + pick(3));
    std::int64_t Size = 1;
    for (std::int64_t &Extent : Extents)
      Size *= Extent = std::array{1, 2, 3, 4, 4, 6, 8, 37}[pick(8)];
    std::int64_t Kind = pick(4);
    Log << "new" << Kind << Shape(Extents) << ' ';
    Integers Elements = makeNumbers(Size, static_cast<unsigned>(Random()));
    if (Kind == 0) {
      std::iota(Elements.begin(), Elements.end(), 0);
      return {reshape(arange(Size), Extents), {Extents, Elements}};
    }
    if (Kind == 1)
      return {full(Extents, 7), {Extents, Integers(Size, 7)}};
    return {asArray(Elements, Extents), {Extents, Elements}};
  }

  Twin makeExpression(int Depth) {
    std::int64_t Kind = Depth == 0 ? 0 : pick(10);
    if (Kind < 1) {
      std::int64_t Name = pick(std::ssize(Variables));
      Log << 'V' << Name;
      return Variables[Name];
    }
    Log << '(';
    Twin Result = makeExpression(Depth - 1);
    if (Kind < 4)
      Result = makeView(std::move(Result));
    else if (Kind < 5)
      Result = makeReduction(std::move(Result));
    else if (Kind < 6)
      Result = combine(Result, makeReduction(Result, true));
    else
      Result = combine(std::move(Result), makeExpression(Depth - 1));
    Log << ')';
    return Result;
  }

  Twin combine(Twin Left, Twin Right) {
    Right = fit(std::move(Right), Left.Eager.getExtents());
    auto Op = static_cast<Operator>(pick(4));
    Log << ' ' << "+-*^"[static_cast<int>(Op)];
    return {compute(Op, std::move(Left.Lazy), std::move(Right.Lazy)),
            compute(Op, Left.Eager, Right.Eager)};
  }

  Twin makeReduction(Twin T, bool MustKeepDims = false) {
    bool Keeps = MustKeepDims || pick(2) == 0;
    Integers Axes;
    Integers Extents;
    for (std::int64_t Axis = 0; Axis < T.Eager.getRank(); ++Axis) {
      bool IsReduced = pick(2) == 0;
      if (IsReduced)
        Axes.push_back(Axis);
      if (!IsReduced || Keeps)
        Extents.push_back(IsReduced ? 1 : T.Eager.getExtents()[Axis]);
    }
    bool IsSum = T.Eager.getSize() == 0 || pick(2) == 0;
    Log << (IsSum ? ".sum" : ".argmax") << Shape(Axes) << (Keeps ? "keep" : "");
    Integers Results;
    for (const Integers &Group : T.Eager.group(Axes)) {
      std::uint64_t Wrapping = 0;
      for (std::int64_t Each : Group)
        Wrapping += Each;
      Results.push_back(IsSum
                            ? static_cast<std::int64_t>(Wrapping)
                            : std::ranges::max_element(Group) - Group.begin());
    }
    auto Dims = Keeps ? std::optional(KeepDims) : std::nullopt;
    return {IsSum ? sum(std::move(T.Lazy), Axes, Dims)
                  : argmax(std::move(T.Lazy), Axes, Dims),
            {Extents, Results}};
  }

  /// `Count` elements along the axis, from anywhere and in either direction.
  Twin sliceTo(Twin T, std::int64_t Axis, std::int64_t Count) {
    std::int64_t Extent = T.Eager.getExtents()[Axis];
    std::int64_t Step = 2 * Count - 1 <= Extent && pick(3) == 0 ? 2 : 1;
    std::int64_t Span = Count == 0 ? 0 : (Count - 1) * Step + 1;
    std::int64_t First = pick(Extent - Span + 1);
    std::vector<Index> Indices(Axis, Slice());
    Indices.emplace_back(Slice(First, First + Span, Step));
    Log << ".slice(" << Axis << ": " << First << ", " << Count << ", " << Step
        << ')';
    T = {T.Lazy(Indices), T.Eager.slice(Axis, First, Count, Step)};
    if (pick(3) != 0)
      return T;
    Log << ".flip(" << Axis << ')';
    return {flip(std::move(T.Lazy), Axis),
            T.Eager.slice(Axis, Count - 1, Count, -1)};
  }

  Twin reshapeTo(Twin T, const Integers &Extents) {
    Log << ".reshape" << Shape(Extents);
    return {reshape(std::move(T.Lazy), Extents), T.Eager.reshape(Extents)};
  }

  Twin makeView(Twin T) {
    Integers Extents = T.Eager.getExtents();
    std::int64_t Kind = Extents.empty() ? 0 : pick(12);
    if (Kind < 1 && T.Eager.getSize() < 2000 && Extents.size() < 5) {
      Extents.insert(Extents.begin(), 1 + pick(3));
      Log << ".broadcast" << Shape(Extents);
      return {broadcastTo(std::move(T.Lazy), Extents),
              T.Eager.broadcastTo(Extents)};
    }
    if (Kind < 4) {
      Integers Axes(Extents.size());
      std::iota(Axes.begin(), Axes.end(), 0);
      std::ranges::shuffle(Axes, Random);
      Log << ".permute" << Shape(Axes);
      return {permuteDims(std::move(T.Lazy), Axes), T.Eager.permute(Axes)};
    }
    std::int64_t Axis = pick(T.Eager.getRank());
    if (Kind >= 7) {
      std::int64_t Dropped = pick(20) == 0 ? Extents[Axis] : pick(3);
      return sliceTo(std::move(T), Axis,
                     Extents[Axis] - Dropped % (Extents[Axis] + 1));
    }
    if (Axis > 0 && pick(2) == 0) {
      Extents[Axis - 1] *= Extents[Axis];
      Extents.erase(Extents.begin() + Axis);
    } else if (Extents[Axis] % 2 == 0 && Extents.size() < 5) {
      Extents[Axis] /= 2;
      Extents.insert(Extents.begin() + Axis, 2);
    } else {
      std::ranges::shuffle(Extents, Random);
    }
    return reshapeTo(std::move(T), Extents);
  }

  /// Cuts and rearranges `T` until it broadcasts to `Target`.
  Twin fit(Twin T, const Integers &Target) {
    if (T.Eager.getSize() == 0)
      return {asArray(std::int64_t{3}), {{}, {3}}};
    std::int64_t Missing = std::ssize(Target) - T.Eager.getRank();
    if (Missing < 0) {
      T = reshapeTo(T, {T.Eager.getSize()});
      return Target.empty() ? reshapeTo(sliceTo(std::move(T), 0, 1), {})
                            : fit(std::move(T), Target);
    }
    for (std::int64_t Axis = 0; Axis < T.Eager.getRank(); ++Axis) {
      std::int64_t Extent = T.Eager.getExtents()[Axis];
      std::int64_t Wanted = Target[Missing + Axis];
      if (Extent != 1 && (Extent != Wanted || pick(4) == 0))
        T = sliceTo(std::move(T), Axis, Extent >= Wanted ? Wanted : 1);
    }
    return T;
  }

  std::mt19937 Random;
  std::array<Stream, 2> &Streams;
  std::ostringstream Log;
  std::vector<Twin> Variables;
};

using RandomProgram = ArrayTest;
SE_TEST_ON_EVERY_DEVICE(RandomProgram);

TEST_P(RandomProgram, GivesWhatEagerExecutionGives) {
  std::array<Stream, 2> Streams = {makeStream(), makeStream()};
  unsigned First = 1000 * static_cast<unsigned>(GTEST_FLAG_GET(random_seed));
  unsigned Count = compilesSlowly() ? 1 : 12;
  for (unsigned Seed = First; Seed < First + Count && !HasFailure(); ++Seed) {
    SCOPED_TRACE(testing::Message() << "program " << Seed);
    Program(Seed, Streams).run(25);
  }
}

} // namespace
} // namespace streamexecutor::test
