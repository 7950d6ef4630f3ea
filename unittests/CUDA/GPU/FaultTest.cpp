/// \file
/// Ends of a real context's life, each in a process of its own.

#include <atomic>

#include "GPUTest.h"
#include "OwnProcess.h"

namespace streamexecutor::test {
namespace {

using Fault = GPUTest;
using Exit = GPUTest;

TEST_F(Fault, LosesTheContextAndHangsNothing) {
  runInOwnProcess([] {
    auto Lost = failsWith("context is lost", "CUDA_ERROR_ILLEGAL_ADDRESS");
    auto Store = valueOf(load<Kernel<unsigned long long>>("storeAt"));
    Ints Data = upload({1, 2, 3});
    Stream S = valueOf(gpu().createStream());
    Stream Bystander = valueOf(gpu().createStream());
    Event After = valueOf(gpu().createEvent());
    std::atomic<int> Told = 0;
    auto Note = [&](const Error &Status) { Told += Status ? 1 : 0; };

    Gate Held(S);
    S.thenLaunch(1, 1, Store, 16).thenRecord(After).thenCallback(Note);
    Held.open();
    EXPECT_THAT(S.blockHostUntilDone(), Lost);
    EXPECT_EQ(Told, 1);
    EXPECT_THAT(S.thenCallback(Note).blockHostUntilDone(), Lost);
    EXPECT_EQ(Told, 2);

    std::vector<int> Host(3);
    EXPECT_TRUE(After.isDone());
    EXPECT_THAT(After.blockHostUntilDone(), Lost);
    EXPECT_THAT(Bystander.getStatus(), Lost);
    EXPECT_THAT(gpu().synchronousCopyD2H(Data, Host), Lost);
    EXPECT_THAT(gpu().allocateDeviceMemory<int>(1), Lost);
    EXPECT_THAT(gpu().createStream(), Lost);
    EXPECT_THAT(load<AddTo>("addTo"), Lost);
    EXPECT_THAT(gpu().blockHostUntilDone(), Lost);
  });
}

struct Survivors {
  std::vector<int> Host;
  RegisteredHostMemory<int> Registered;
  std::optional<Stream> Queue;
  Event Done;
  AddTo Add;
  Ints Data;
};
/// Made before the driver is loaded, so destroyed after it has shut down.
Survivors Kept;

TEST_F(Exit, IsCleanWithObjectsOlderThanTheDriver) {
  runInOwnProcess([] {
    Kept.Host.resize(1 << 20);
    Kept.Registered = valueOf(gpu().registerHostMemory(Kept.Host));
    Kept.Queue = valueOf(gpu().createStream());
    Kept.Done = valueOf(gpu().createEvent());
    Kept.Add = valueOf(load<AddTo>("addTo"));
    Kept.Data = upload(Kept.Host);
    EXPECT_OK(Kept.Queue->thenLaunch(256, 4096, Kept.Add, Kept.Data, 1, 1 << 20)
                  .thenCopyD2H(Kept.Data, Kept.Registered)
                  .thenCallback([] {})
                  .thenRecord(Kept.Done));
  });
}

} // namespace
} // namespace streamexecutor::test
