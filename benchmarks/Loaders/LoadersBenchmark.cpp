/// \file
/// Measures kernels behind generated loaders beside the same kernels launched
/// with <<<>>>, on one stream and the same memory. The sides take turns to go
/// first. `ratio` is the loader's median time over that of <<<>>>.

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "Workloads.se.h"
#include "benchmark/benchmark.h"
#include "streamexecutor/StreamExecutor.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

// From Workloads.cu, as nvcc builds it.
void launchSaxpy(CUstream Stream, const float *X, float *Y, int Count);
void launchAddSquare(CUstream Stream, const float *X, float *Y, int Size);

namespace streamexecutor::benchmarks {
namespace {

double median(std::vector<double> Values) {
  std::ranges::sort(Values);
  return Values[Values.size() / 2];
}

/// X holds ones, so each launch adds the same number to all of Y.
class Rig {
public:
  Rig(const Device &GPU, std::size_t Count)
      : Queue(getOrDie(GPU.createStream())),
        X(getOrDie(GPU.allocateDeviceMemory<float>(Count))),
        Y(getOrDie(GPU.allocateDeviceMemory<float>(Count))),
        Native(getOrDie(cuda::getNativeStream(Queue))),
        NativeX(getOrDie(cuda::getDevicePointer(X))),
        NativeY(getOrDie(cuda::getDevicePointer(Y))) {
    Queue.thenFill(X, 1);
  }

  template <typename Chevrons, typename Loader>
  void compare(benchmark::State &State, int Launches, int Increment,
               const Chevrons &WithChevrons, const Loader &WithLoader) {
    std::vector<double> Theirs;
    std::vector<double> Ours;
    for ([[maybe_unused]] auto Iteration : State) {
      bool TheyStart = Ours.size() % 2 == 0;
      if (TheyStart)
        Theirs.push_back(time(Launches, Increment, WithChevrons));
      Ours.push_back(time(Launches, Increment, WithLoader));
      if (!TheyStart)
        Theirs.push_back(time(Launches, Increment, WithChevrons));
      State.SetIterationTime(Ours.back());
    }
    State.counters["chevrons_us"] = median(Theirs) * 1e6;
    State.counters["loader_us"] = median(Ours) * 1e6;
    State.counters["ratio"] = median(Ours) / median(Theirs);
  }

  Stream Queue;
  GlobalDeviceMemory<float> X;
  GlobalDeviceMemory<float> Y;
  CUstream Native;
  const float *NativeX;
  float *NativeY;

private:
  /// Seconds for one launch.
  template <typename Launcher>
  double time(int Launches, int Increment, const Launcher &Launch) {
    dieIfError(Queue.thenFill(Y, 0).blockHostUntilDone());
    auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Launches; ++I)
      Launch();
    dieIfError(Queue.blockHostUntilDone());
    std::chrono::duration<double> Taken =
        std::chrono::steady_clock::now() - Start;

    std::array<float, 1> Last = {};
    dieIfError(
        Queue.thenCopyD2H(Y.asSlice().slice(Y.getElementCount() - 1), Last)
            .blockHostUntilDone());
    if (Last[0] != static_cast<float>(Launches * Increment))
      dieIfError(make_error("a kernel gave a wrong result"));
    return Taken.count() / Launches;
  }
};

Expected<Device> findGPU(benchmark::State &State) {
  Expected<Device> GPU =
      getOrDie(PlatformManager::getPlatformByName("CUDA"))->getDevice(0);
  if (GPU)
    State.SetLabel(GPU->getName());
  else
    State.SkipWithError(GPU.takeError().getMessage().c_str());
  return GPU;
}

void saxpy(benchmark::State &State) {
  Expected<Device> GPU = findGPU(State);
  if (!GPU)
    return;
  auto Count = static_cast<int>(State.range(0));
  Rig R(*GPU, Count);
  auto Saxpy = getOrDie(
      GPU->createKernel<workloads::SaxpyKernel>(workloads::SaxpyLoaderSpec));
  R.compare(
      State, static_cast<int>(State.range(1)), 1,
      [&] { launchSaxpy(R.Native, R.NativeX, R.NativeY, Count); },
      [&] {
        R.Queue.thenLaunch(256, Count / 256, Saxpy, 1.0F, R.X, R.Y, Count);
      });
}

void matrixProduct(benchmark::State &State) {
  Expected<Device> GPU = findGPU(State);
  if (!GPU)
    return;
  constexpr int Size = 2048;
  Rig R(*GPU, std::size_t{Size} * Size);
  auto AddSquare = getOrDie(GPU->createKernel<workloads::AddSquareKernel>(
      workloads::AddSquareLoaderSpec));
  R.compare(
      State, 5, Size,
      [&] { launchAddSquare(R.Native, R.NativeX, R.NativeY, Size); },
      [&] {
        R.Queue.thenLaunch({32, 32}, {Size / 32, Size / 32}, AddSquare, R.X,
                           R.Y, Size);
      });
}

// One block measures the launch alone.
BENCHMARK(saxpy)
    ->ArgNames({"elements", "launches"})
    ->Args({256, 4000})
    ->Args({1 << 26, 20})
    ->Iterations(51)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(matrixProduct)
    ->Iterations(21)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

} // namespace
} // namespace streamexecutor::benchmarks
