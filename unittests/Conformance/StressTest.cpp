#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <functional>
#include <random>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

constexpr Word ThreadCount = 8;

void runOnThreads(const std::function<void(Word)> &Body) {
  std::vector<std::jthread> Threads;
  Threads.reserve(ThreadCount);
  for (Word Index = 0; Index < ThreadCount; ++Index)
    Threads.emplace_back([&Body, Index] {
      try {
        Body(Index);
      } catch (const std::exception &Thrown) {
        ADD_FAILURE() << Thrown.what();
      }
    });
}

using Threads = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Threads);

TEST_P(Threads, DropMemoryAndKernelsWhileWorkIsQueued) {
  runOnThreads([this](Word Index) {
    Stream S = makeStream();
    Words Model(257);
    WordMemory Sum = upload(Model);
    AxpyKernel Axpy;
    for (Word Step = 0; Step < 40; ++Step) {
      if (Step % 20 == 0)
        Axpy = loadAxpy();
      Words Values = makeWords(257, Index * 100 + Step);
      WordMemory Temporary = allocate(257);
      if (Step % 2 == 0)
        S.thenCopyH2D(Values, Temporary);
      else
        S.thenCopyH2D(pin(Values), Temporary);
      thenAxpy(S, Axpy, Step, Temporary, Sum);
      Model = axpyOf(Step, Values, Model);
      if (Step == Index)
        endTestIfError(device().trimMemory());
    }
    Axpy = {};
    EXPECT_EQ(download(Sum), Model);
    EXPECT_OK(S.blockHostUntilDone());
  });
  EXPECT_EQ(device().getStatistics().BytesInUse, 0U);
}

TEST_P(Threads, ShareAKernelAndItsInput) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory Input = upload(makeWords(257));
  runOnThreads([&](Word Index) {
    Stream S = makeStream();
    WordMemory Sum = upload(Words(257));
    for (int Step = 0; Step < 50; ++Step)
      thenAxpy(S, Axpy, Index, Input, Sum);
    EXPECT_EQ(download(Input), makeWords(257));
    EXPECT_EQ(download(Sum), axpyOf(50 * Index, makeWords(257), Words(257)));
  });
}

TEST_P(Threads, ShareAStreamAndAnEvent) {
  AxpyKernel Axpy = loadAxpy();
  WordMemory Sum = upload({0});
  Event E = makeEvent();
  Word Callbacks = 0;
  Stream S = makeStream();
  runOnThreads([&](Word Index) {
    for (int Step = 0; Step < 20; ++Step) {
      WordMemory Term = allocate(1);
      thenAxpy(S.thenCopyH2D(Words{Index}, Term), Axpy, 1, Term, Sum);
      S.thenCallback([&Callbacks] { ++Callbacks; }).thenRecord(E);
      if (Step % 8 == 0)
        endTestIfError(E.blockHostUntilDone());
    }
    EXPECT_OK(S.blockHostUntilDone());
  });
  EXPECT_EQ(download(Sum), Words{20 * 28});
  EXPECT_EQ(Callbacks, 20 * ThreadCount);
}

TEST_P(Threads, WaitForEachOthersStreams) {
  std::vector<Stream> Streams;
  Streams.reserve(ThreadCount);
  for (Word Index = 0; Index < ThreadCount; ++Index)
    Streams.push_back(makeStream());
  runOnThreads([&](Word Index) {
    WordMemory Mine = allocate(1);
    Stream &Next = Streams[(Index + 1) % ThreadCount];
    for (Word Step = 0; Step < 20; ++Step) {
      Streams[Index].thenWait(Next).thenFill(Mine, Step);
      Next.thenWait(Streams[Index]).thenFill(Mine, Step + 1);
    }
    EXPECT_OK(device().blockHostUntilDone());
    EXPECT_EQ(download(Mine), Words{20});
  });
}

/// Runs random operations on several streams, and the same on plain vectors.
/// It orders streams only where data flows, so that reuse of dropped memory is
/// left for the library to get right.
class RandomProgram {
public:
  RandomProgram(Device D, unsigned Seed)
      : D(D), Random(Seed),
        Axpy(valueOf(D.createKernel<AxpyKernel>(getAxpySpec()))) {
    for (int I = 0; I < 3; ++I)
      Streams.push_back(valueOf(D.createStream()));
    for (Variable &V : Variables)
      replace(V);
  }

  void step() {
    Variable &A = Variables[below(Variables.size())];
    Variable &B = Variables[below(Variables.size())];
    std::size_t Count = below(std::min(A.Model.size(), B.Model.size()) + 1);
    std::size_t From = below(A.Model.size() - Count + 1);
    std::size_t To = below(B.Model.size() - Count + 1);
    WordSlice Source = A.Memory.asSlice().slice(From, Count);
    WordSlice Target = B.Memory.asSlice().slice(To, Count);
    auto Value = static_cast<Word>(Random());
    Word *ModelTarget = B.Model.data() + To;
    switch (below(9)) {
    case 0:
    case 1:
      replace(A);
      break;
    case 2:
      use(B, B).thenFill(Target, Value);
      std::fill_n(ModelTarget, Count, Value);
      break;
    case 3:
      if (Value % 2 == 0)
        use(B, B).thenCopyH2D(makeWords(Count, Value), Target);
      else
        EXPECT_OK(D.synchronousCopyH2D(makeWords(Count, Value), Target));
      std::ranges::copy(makeWords(Count, Value), ModelTarget);
      break;
    case 4:
      if (Value % 4 != 0)
        use(A, B).thenCopyD2D(Source, Target);
      else
        EXPECT_OK(D.synchronousCopyD2D(Source, Target));
      std::memmove(ModelTarget, A.Model.data() + From, Count * sizeof(Word));
      break;
    case 5:
    case 6:
      thenAxpy(use(A, B), Axpy, Value, A.Memory,
               B.Memory.asSlice().slice(0, Count));
      for (std::size_t I = 0; I < Count; ++I)
        B.Model[I] += Value * A.Model[I];
      break;
    case 7:
      checkLater(A);
      break;
    default:
      if (Value % 16 == 0) {
        EXPECT_OK(D.trimMemory());
      } else if (Value % 16 == 1) {
        Streams[below(Streams.size())] = valueOf(D.createStream());
      } else if (Value % 16 < 5) {
        EXPECT_EQ(downloadFrom(D, A.Memory), A.Model);
      }
    }
  }

  void finish() {
    for (const Variable &V : Variables)
      EXPECT_EQ(downloadFrom(D, V.Memory), V.Model);
    for (Stream &S : Streams)
      EXPECT_OK(S.blockHostUntilDone());
  }

private:
  struct Variable {
    WordMemory Memory;
    Words Model;
    std::size_t LastStream = 0;
  };

  std::size_t below(std::size_t Bound) { return Random() % Bound; }

  /// A random stream, ordered after the last uses of both variables.
  Stream &use(Variable &A, Variable &B) {
    std::size_t Index = below(Streams.size());
    for (Variable *V : {&A, &B})
      if (std::size_t Last = std::exchange(V->LastStream, Index); Last != Index)
        Streams[Index].thenWait(Streams[Last]);
    return Streams[Index];
  }

  void replace(Variable &V) {
    constexpr std::array<std::size_t, 4> Counts = {1, 257, 260, 20011};
    auto Value = static_cast<Word>(Random());
    V.Memory = {};
    V.Model.assign(Counts[below(Counts.size())], Value);
    V.Memory = valueOf(D.allocateDeviceMemory<Word>(V.Model.size()));
    V.LastStream = below(Streams.size());
    Streams[V.LastStream].thenFill(V.Memory, Value);
  }

  void checkLater(Variable &V) {
    auto Host = valueOf(D.allocateHostMemory<Word>(V.Model.size()));
    Stream &S = use(V, V).thenCopyD2H(V.Memory, Host);
    S.thenCallback([Found = std::move(Host), Wanted = V.Model] {
      EXPECT_EQ(toWords(Found), Wanted);
    });
  }

  Device D;
  std::mt19937 Random;
  AxpyKernel Axpy;
  std::array<Variable, 6> Variables;
  std::vector<Stream> Streams;
};

using RandomPrograms = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(RandomPrograms);

TEST_P(RandomPrograms, AgreeWithAPlainModel) {
  for (unsigned Seed = 1; Seed <= 4; ++Seed) {
    SCOPED_TRACE(Seed);
    RandomProgram Program(device(), Seed);
    for (int Step = 0; Step < 500 && !HasFailure(); ++Step)
      Program.step();
    Program.finish();
  }
}

} // namespace
} // namespace streamexecutor::test
