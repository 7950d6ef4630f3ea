/// \file
/// On the current device: whether `batches` hides uploads behind computing, and
/// how `save` and `load` compare with plain file operations in this folder.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

#include "streamexecutor/Array.h"

namespace se = streamexecutor;

namespace {

/// Prints the median time of `Work` and of what it enqueues.
double measure(const char *Name, std::size_t Bytes, int Runs,
               const std::function<void()> &Work) {
  std::vector<double> Times(Runs);
  for (double &Each : Times) {
    auto Start = std::chrono::steady_clock::now();
    Work();
    dieIfError(se::synchronize());
    Each =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
            .count();
  }
  std::ranges::sort(Times);
  double Median = Times[Runs / 2];
  std::printf("%-44s%9.1f ms%8.2f GB/s\n", Name, Median * 1e3,
              static_cast<double>(Bytes) / Median / 1e9);
  return Median;
}

void require(bool Holds, const char *Claim) {
  if (!Holds)
    dieIfError(se::make_error(std::string("not true: ") + Claim));
}

void measureBatches(const std::vector<int> &Data) {
  constexpr std::size_t Count = 32;
  const std::size_t Size = Data.size() / Count;
  auto Time = [&](const char *Name, const std::function<void()> &Work) {
    return measure(Name, Data.size() * sizeof(int), 7, Work);
  };
  // Each pass is a kernel that reads and writes the whole batch.
  int Passes = 16;
  auto Compute = [&](const se::Array &Batch) {
    for (int Pass = 0; Pass < Passes; ++Pass)
      Batch += 1;
  };
  se::Array Resident = se::asArray(std::span(Data).first(Size));
  auto ComputeAll = [&] {
    for (std::size_t I = 0; I < Count; ++I)
      Compute(Resident);
  };

  double Upload = Time("upload alone", [&] {
    for (const se::Array &Batch : se::batches(Data, Size))
      dieIfError(Batch.getStatus());
    dieIfError(se::getCurrentDevice().blockHostUntilDone());
  });
  // Overlap shows most when both take as long.
  double Trial = Time("compute alone, 16 passes", ComputeAll);
  Passes = std::max(1, static_cast<int>(Passes * Upload / Trial));
  Time("compute alone, as long as the upload", ComputeAll);

  for (bool Reads : {false, true}) {
    std::puts(Reads ? "with a read after each batch" : "without reads");
    auto Use = [&](const se::Array &Batch, std::size_t Index) {
      Compute(Batch);
      if (Reads)
        require(getOrDie(Batch(0).item<int>()) == Data[Index * Size] + Passes,
                "the batch has its own elements");
    };
    Time("  asArray and compute on one stream", [&] {
      for (std::size_t I = 0; I < Count; ++I)
        Use(se::asArray(std::span(Data).subspan(I * Size, Size)), I);
    });
    Time("  batches of a range", [&] {
      std::size_t Index = 0;
      for (const se::Array &Batch : se::batches(Data, Size))
        Use(Batch, Index++);
    });
    // Writes one element, so that only the transfer is timed.
    Time("  batches from a callback that is free", [&] {
      std::size_t Filled = 0;
      auto Fill = [&](std::span<int> Room) -> std::size_t {
        if (Filled == Count)
          return 0;
        Room[0] = Data[Filled++ * Size];
        return Size;
      };
      std::size_t Index = 0;
      for (const se::Array &Batch : se::batches<int>(Size, Fill))
        Use(Batch, Index++);
    });
  }
}

void measureFiles(std::vector<int> &Data) {
  const char *Path = "DataBenchmark.npy";
  const std::size_t Bytes = Data.size() * sizeof(int);
  se::Array A = se::asArray(Data);
  measure("write and fsync from host memory", Bytes, 3, [&] {
    unlink(Path);
    int File = open(Path, O_WRONLY | O_CREAT, 0600);
    require(std::cmp_equal(write(File, Data.data(), Bytes), Bytes) &&
                fsync(File) == 0 && close(File) == 0,
            "the file was written");
  });
  measure("read into host memory, cached", Bytes, 3, [&] {
    int File = open(Path, O_RDONLY);
    require(std::cmp_equal(read(File, Data.data(), Bytes), Bytes) &&
                close(File) == 0,
            "the file was read");
  });
  measure("save", Bytes, 3, [&] { dieIfError(se::save(Path, A)); });
  measure("load, cached", Bytes, 3,
          [&] { dieIfError(se::load(Path).getStatus()); });
  require(getOrDie(se::all(se::load(Path) == A).item<bool>()),
          "the loaded array is the saved one");
  unlink(Path);
}

} // namespace

int main() {
  se::Device Device = se::getCurrentDevice();
  bool IsGPU = Device.getDescription().Kind == se::DeviceKind::GPU;
  std::vector<int> Data(std::size_t{1} << (IsGPU ? 28 : 25));
  for (std::size_t I = 0; I < Data.size(); ++I)
    Data[I] = static_cast<int>(I);
  std::printf("# %s on %s, %zu MiB\n", Device.getName().c_str(),
              Device.getPlatform()->getName().c_str(), Data.size() >> 18);
  measureBatches(Data);
  measureFiles(Data);
}
