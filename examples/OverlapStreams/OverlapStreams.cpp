/// \file
/// Sends chunks of data through upload, kernel and download: on one stream,
/// then on several, so that a GPU copies some chunks while it computes another.
/// Runs on the best device there is, or on the one that `SE_PLATFORM` names.

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

namespace {

using Word = std::uint32_t;
using StirKernel = se::Kernel<se::GlobalDeviceMemory<Word>, Word>;

constexpr std::size_t BlockSize = 256;
constexpr std::size_t ChunkSize = std::size_t{1} << 20;
constexpr std::size_t ChunkCount = 12;
/// The input repeats after this many elements, which keeps the check quick.
constexpr Word Period = 251;

Word stir(Word Value, Word Rounds) {
  for (Word Round = 0; Round < Rounds; ++Round)
    Value = (Value * Value) + Round;
  return Value;
}

void stirBlock(const void *const *Arguments, const se::HostBlock &Block) {
  Word *Data = *static_cast<Word *const *>(Arguments[0]);
  Word Rounds = *static_cast<const Word *>(Arguments[1]);
  Data += Block.X * Block.BlockSize.X;
  for (std::int64_t I = 0; I < Block.BlockSize.X; ++I)
    Data[I] = stir(Data[I], Rounds);
}

constexpr const char *StirOpenCL = R"(
__kernel void stir(__global uint *Data, uint Rounds) {
  uint Value = Data[get_global_id(0)];
  for (uint Round = 0; Round < Rounds; ++Round)
    Value = Value * Value + Round;
  Data[get_global_id(0)] = Value;
})";

constexpr const char *StirPTX = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry stir(.param .u64 Data, .param .u32 Rounds) {
  .reg .pred %done;
  .reg .u32 %block, %size, %index, %value, %round, %rounds;
  .reg .u64 %address;
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %index, %tid.x;
  mad.lo.u32 %index, %block, %size, %index;
  ld.param.u64 %address, [Data];
  ld.param.u32 %rounds, [Rounds];
  mad.wide.u32 %address, %index, 4, %address;
  ld.u32 %value, [%address];
  mov.u32 %round, 0;
Loop:
  setp.ge.u32 %done, %round, %rounds;
  @%done bra Store;
  mad.lo.u32 %value, %value, %value, %round;
  add.u32 %round, %round, 1;
  bra Loop;
Store:
  st.u32 [%address], %value;
  ret;
})";

/// A stream, and the device memory that its chunks pass through.
struct Lane {
  se::Stream Stream;
  se::GlobalDeviceMemory<Word> Chunk;
};

/// Gives the milliseconds taken. Exits if a result is wrong.
double process(const se::Device &Device, const StirKernel &Stir,
               std::size_t LaneCount) {
  Word Rounds = Device.getDescription().Kind == se::DeviceKind::GPU ? 256 : 8;
  // Only copies of page-locked memory can overlap with other work on a GPU.
  auto Data = getOrDie(Device.allocateHostMemory<Word>(ChunkCount * ChunkSize));
  for (Word Index = 0; Word & Element : Data)
    Element = Index++ % Period;
  std::vector<Lane> Lanes;
  while (Lanes.size() < LaneCount)
    Lanes.push_back({getOrDie(Device.createStream()),
                     getOrDie(Device.allocateDeviceMemory<Word>(ChunkSize))});

  auto Start = std::chrono::steady_clock::now();
  for (std::size_t Index = 0; Index < ChunkCount; ++Index) {
    auto &[Stream, Chunk] = Lanes[Index % LaneCount];
    auto Part = Data.asSlice().slice(Index * ChunkSize, ChunkSize);
    Stream.thenCopyH2D(Part, Chunk)
        .thenLaunch(BlockSize, ChunkSize / BlockSize, Stir, Chunk, Rounds)
        .thenCopyD2H(Chunk, Part);
  }
  for (Lane &Each : Lanes)
    dieIfError(Each.Stream.blockHostUntilDone());
  std::chrono::duration<double, std::milli> Taken =
      std::chrono::steady_clock::now() - Start;

  std::vector<Word> Answers(Period);
  for (Word Input = 0; Input < Period; ++Input)
    Answers[Input] = stir(Input, Rounds);
  for (std::size_t Index = 0; Index < Data.getElementCount(); ++Index)
    if (Data[Index] != Answers[Index % Period])
      dieIfError(se::make_error("wrong result at " + std::to_string(Index)));
  return Taken.count();
}

} // namespace

int main() {
  se::Device Device = getOrDie(se::PlatformManager::getDefaultDevice());
  std::cout << "Device: " << Device.getName() << " ("
            << Device.getPlatform()->getName() << ")\n";

  // Each platform takes the code that it can run.
  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("stir", {{{5, 0}, StirPTX}})
      .addOpenCLTextInMemory("stir", StirOpenCL)
      .addHostFunction("stir", stirBlock);
  StirKernel Stir = getOrDie(Device.createKernel<StirKernel>(Spec));

  constexpr std::size_t Several = 4;
  // Not timed: drivers finish preparing a kernel at its first launch.
  process(Device, Stir, Several);
  std::cout << "1 stream:  " << process(Device, Stir, 1) << " ms\n"
            << Several << " streams: " << process(Device, Stir, Several)
            << " ms\nAll results are right.\n";
}
