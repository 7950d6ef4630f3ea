#include <cstdio>
#include <cstdlib>
#include <optional>

#include <sys/wait.h>
#include <unistd.h>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

/// A hang in a child process becomes a signal after this long.
constexpr unsigned PatienceSeconds = 60;

struct LiveObjects {
  Words Host = Words(100003);
  // Ahead of what it uses, so that it is destroyed after them.
  std::optional<Stream> Queue;
  RegisteredHostMemory<Word> Registered;
  RegisteredHostMemory<Word> Pinned;
  WordMemory Memory;
  AxpyKernel Axpy;
  Event Done;
};

/// Made before `main`, and so destroyed after whatever the library and the
/// drivers set up on first use.
LiveObjects Globals;

class Process : public ConformanceTest {
protected:
  void queueWork(LiveObjects &Live) const {
    Live.Registered = valueOf(device().registerHostMemory(Live.Host));
    Live.Pinned = pin(Words(Live.Host.size(), 1));
    Live.Memory = allocate(Live.Host.size());
    Live.Axpy = loadAxpy();
    Live.Done = makeEvent();
    Stream &S = Live.Queue.emplace(makeStream());
    S.thenCopyH2D(Live.Pinned, Live.Memory);
    for (int Step = 0; Step < 20; ++Step)
      thenAxpy(S, Live.Axpy, 1, Live.Memory, Live.Memory).thenCallback([] {});
    S.thenCopyD2H(Live.Memory, Live.Registered).thenRecord(Live.Done);
    endTestIfError(S.getStatus());
  }

  [[noreturn]] void exitWithWorkQueued(LiveObjects &Live) const {
    alarm(PatienceSeconds);
    queueWork(Live);
    std::exit(0);
  }

  /// Whether a round trip on new objects works, or fails and blames the fork.
  bool worksOrBlamesTheFork() const {
    Words Back(3);
    Error Outcome = [&]() -> Error {
      auto S = device().createStream();
      if (!S)
        return S.takeError();
      auto Memory = device().allocateDeviceMemory<Word>(3);
      if (!Memory)
        return Memory.takeError();
      return S->thenFill(*Memory, 5).thenCopyD2H(*Memory, Back).takeError();
    }();
    return Outcome ? blamesTheFork(Outcome) : Back == Words(3, 5);
  }

  static bool blamesTheFork(const Error &E) {
    bool IsBlamed = !E || E.getMessage().find("fork") != std::string::npos;
    if (!IsBlamed)
      std::fprintf(stderr, "in the child: %s\n", E.getMessage().c_str());
    return IsBlamed;
  }
};
SE_TEST_ON_EVERY_DEVICE(Process);

TEST_P(Process, ExitsCleanlyWithLiveGlobalsAndQueuedWork) {
  EXPECT_EXIT(exitWithWorkQueued(Globals), testing::ExitedWithCode(0), "");
}

TEST_P(Process, ExitsCleanlyWithAStreamThatIsNeverDestroyed) {
  LiveObjects OnTheStack;
  EXPECT_EXIT(exitWithWorkQueued(OnTheStack), testing::ExitedWithCode(0), "");
}

TEST_P(Process, AForkedChildWorksOrSaysWhyNot) {
  std::optional<LiveObjects> Live(std::in_place);
  queueWork(*Live);
  Stream &S = Live->Queue.value();
  pid_t Child = fork();
  ASSERT_GE(Child, 0);
  if (Child == 0) {
    alarm(PatienceSeconds);
    Words Back(Live->Host.size());
    thenAxpy(S, Live->Axpy, 1, Live->Memory, Live->Memory).thenCallback([] {});
    bool IsGood =
        blamesTheFork(S.thenWait(Live->Done).blockHostUntilDone()) &&
        blamesTheFork(Live->Done.blockHostUntilDone()) && Live->Done.isDone() &&
        blamesTheFork(device().synchronousCopyD2H(Live->Memory, Back)) &&
        blamesTheFork(device().blockHostUntilDone()) &&
        blamesTheFork(device().trimMemory()) && worksOrBlamesTheFork();
    Live.reset();
    _exit(IsGood ? 0 : 1);
  }
  int Status = -1;
  ASSERT_EQ(waitpid(Child, &Status, 0), Child);
  EXPECT_EQ(Status, 0);
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Live->Host, Words(Live->Host.size(), 1U << 20));
}

} // namespace
} // namespace streamexecutor::test
