/// \file
/// Evaluates large arrays on a stand-in for an H100 that has no memory and runs
/// nothing. The kernels are planned as for the real one and compiled by NVRTC.

#include "Executor/KernelCompiler.h"
#include "TestSupport.h"
#include "cuda/nvrtc/NVRTCCompiler.h"
#include "streamexecutor/Array.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor {
namespace {

struct IdleEvent : PlatformEvent {
  bool isDone() override { return true; }
  Error wait() override { return {}; }
  Expected<double> getMillisecondsSince(PlatformEvent &) override { return 0; }
};

struct IdleKernel : PlatformKernel {
  std::string getName() const override { return "idle"; }
  KernelAttributes getAttributes() const override { return {}; }
  Expected<LaunchSize> suggestLaunchSize(std::size_t) override {
    return LaunchSize{1, 1};
  }
};

struct IdleStream : PlatformStream {
  Error launch(PlatformKernel &, const BlockDimensions &,
               const GridDimensions &,
               std::span<const KernelArgument>) override {
    return {};
  }
  Error copy(const CopyCommand &) override { return {}; }
  Error fill(void *, std::size_t, std::size_t, std::uint32_t,
             std::size_t) override {
    return {};
  }
  Error record(PlatformEvent &) override { return {}; }
  Error wait(PlatformEvent &, bool) override { return {}; }
  Error callback(Callback) override { return make_error("runs nothing"); }
  Error synchronize() override { return {}; }
};

struct CompileOnly : detail::KernelCompiler {
  const detail::CodeTarget &getTarget() const override {
    return Real->getTarget();
  }
  Expected<std::string> getIdentity() override { return Real->getIdentity(); }
  Expected<std::string> compile(const std::string &Source) override {
    return Real->compile(Source);
  }
  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &,
       std::span<const KernelParameter>) override {
    if (!Binary.starts_with("\177ELF"))
      return make_error("not a cubin");
    return std::make_unique<IdleKernel>();
  }

  std::unique_ptr<KernelCompiler> Real =
      detail::makeNVRTCCompiler({.ComputeCapability = 90,
                                 .DriverVersion = 13000,
                                 .ResidentThreads = 132 * 2048},
                                nullptr);
};

struct IdleDevice : PlatformDevice {
  DeviceDescription getDescription() const override {
    DeviceDescription H100;
    H100.MaxThreadsPerBlock = 1024;
    H100.MaxBlockDimensions = 1024;
    H100.MaxGridDimensions = INT32_MAX;
    H100.TotalMemoryBytes = std::size_t{80} << 30;
    return H100;
  }
  Expected<std::unique_ptr<PlatformStream>>
  createStream(StreamOptions) override {
    return std::make_unique<IdleStream>();
  }
  Expected<std::unique_ptr<PlatformEvent>> createEvent(EventOptions) override {
    return std::make_unique<IdleEvent>();
  }
  Expected<std::unique_ptr<PlatformKernel>>
  createKernel(const MultiKernelLoaderSpec &,
               std::span<const KernelParameter>) override {
    return make_error("runs nothing");
  }
  detail::KernelCompiler *getCompiler() override { return &Compiler; }
  Expected<PlatformMemory> allocate(MemoryKind, std::size_t Bytes) override {
    return PlatformMemory{this, nullptr, Bytes};
  }
  void deallocate(MemoryKind, const PlatformMemory &) override {}

  CompileOnly Compiler;
};

struct IdlePlatform : Platform {
  IdlePlatform() : Platform("idle") {}
  Expected<std::size_t> discoverDevices() override { return 1; }
  Expected<std::unique_ptr<PlatformDevice>> openDevice(std::size_t) override {
    return std::make_unique<IdleDevice>();
  }
};

class GPUPlan : public testing::Test {
protected:
  static void SetUpTestSuite() {
    ASSERT_OK(
        PlatformManager::registerPlatform(std::make_unique<IdlePlatform>()));
  }

  static Array input(const Shape &Extents, DType Type = DType::Float32) {
    Array Made = empty(Extents, Type);
    test::endTestIfError(eval(Made));
    return Made;
  }

  /// Evaluates, and checks that next to nothing but the result was stored.
  std::uint64_t countLaunches(const Array &Result) const {
    GPU.resetPeakBytesInUse();
    DeviceStatistics Before = GPU.getStatistics();
    test::endTestIfError(eval(Result));
    DeviceStatistics After = GPU.getStatistics();
    EXPECT_LE(After.PeakBytesInUse - Before.BytesInUse,
              Result.getSize() * getByteCount(Result.getDType()) + (16 << 20));
    return After.KernelLaunches - Before.KernelLaunches;
  }

  Device GPU = test::getDevice("idle");
  Stream Queue = test::valueOf(GPU.createStream());
  StreamScope Scope{Queue};
};

Array softmax(const Array &X, int Axis) {
  Array E = exp(X - max(X, Axis, KeepDims));
  return E / sum(E, Axis, KeepDims);
}

TEST_F(GPUPlan, SoftmaxIsOneLaunchForAnyRowAndType) {
  for (int Length : {8, 33, 4096, 32768, 100000})
    EXPECT_EQ(countLaunches(softmax(input({4096, Length}), 1)), 1U) << Length;
  for (DType Type : {DType::Float16, DType::BFloat16, DType::Float64})
    EXPECT_EQ(countLaunches(softmax(input({4096, 4096}, Type), 1)), 1U) << Type;
  EXPECT_EQ(countLaunches(softmax(input({64, 1 << 20}), 0)), 1U);
}

TEST_F(GPUPlan, LayerNormIsOneLaunch) {
  Array X = input({65536, 4096});
  Array C = X - mean(X, 1, KeepDims);
  EXPECT_EQ(
      countLaunches(C / sqrt(mean(C * C, 1, KeepDims) + 1e-5) * input(4096) +
                    input(4096)),
      1U);
}

TEST_F(GPUPlan, ViewsAreOneLaunch) {
  Array U = input({16384, 16384});
  Slice Low(None, -2), Middle(1, -1), High(2, None);
  EXPECT_EQ(countLaunches(0.25 * (U(Low, Middle) + U(High, Middle) +
                                  U(Middle, Low) + U(Middle, High))),
            1U);
  EXPECT_EQ(countLaunches(transpose(U) + U), 1U);
  EXPECT_EQ(countLaunches(input({1 << 24, 3}, DType::Complex64) * input(3)),
            1U);
}

TEST_F(GPUPlan, NearestCentreIsOneLaunch) {
  Array D = input({1 << 20, 1, 16}) - input({64, 16});
  EXPECT_EQ(countLaunches(argmin(sum(D * D, 2), 1)), 1U);
}

TEST_F(GPUPlan, ForcesBetweenAllPairsStoreNoPairs) {
  Array Bodies = input({16384, 3});
  Array Offsets = Bodies - expandDims(Bodies, 1);
  Array Near = rsqrt(sum(square(Offsets), 2, KeepDims) + 0.01);
  EXPECT_EQ(
      countLaunches(sum(Offsets * (input({16384, 1}) * Near * Near * Near), 1)),
      2U);
}

TEST_F(GPUPlan, LongReductionsAreTwoLaunches) {
  Array X = input({16384, 16384});
  EXPECT_EQ(countLaunches(sum(X * X)), 2U);
  EXPECT_EQ(countLaunches(var(X(Slice(1, None), Slice(1, None)))), 2U);
  EXPECT_EQ(countLaunches(logsumexp(X, 0)), 2U);
  EXPECT_EQ(countLaunches(reduce(X, [](Array, Array B) { return B; })), 2U);
}

TEST_F(GPUPlan, ScansFuseAndSplitOnlyIfRowsAreFew) {
  Array X = input({16384, 16384});
  EXPECT_EQ(countLaunches(exp(cumsum(X * X, 1))), 1U);
  EXPECT_EQ(countLaunches(cumsum(X * X)), 5U);
  EXPECT_EQ(countLaunches(cummax(X, 0)), 3U);
}

TEST_F(GPUPlan, LookupsAreOneLaunch) {
  Array Indices = input(1 << 20, DType::Int32);
  EXPECT_EQ(countLaunches(2 * take(input({50000, 512}), Indices + 1, 0)), 1U);
  EXPECT_EQ(
      countLaunches(take(input({4099, 4099}), input(4099, DType::Int64), 1)),
      1U);
  EXPECT_EQ(countLaunches(searchsorted(input(1000), input(1 << 20) + 1)), 1U);
}

TEST_F(GPUPlan, ACopyOfFewTransposedRowsGoesThroughTiles) {
  EXPECT_THAT(explain(copy(transpose(input({1 << 20, 3})))),
              testing::HasSubstr("__shared__"));
}

TEST_F(GPUPlan, OnlyRowsThatSplitSectorsAreStaged) {
  for (int Length : {3, 8, 33, 64})
    EXPECT_EQ(
        explain(softmax(input({1 << 20, Length}), 1)).find("__shared__") !=
            std::string::npos,
        Length % 8 != 0)
        << Length;
}

TEST_F(GPUPlan, SoftmaxOfATransposeLeavesItsWritingToTiles) {
  EXPECT_EQ(countLaunches(softmax(transpose(input({8192, 4096})), 0)), 2U);
}

TEST_F(GPUPlan, AnUpdateOfWeightsIsNotRepeatedForEachRow) {
  Array Weights = input(128) - (0.1 * (input(128) + input(128)));
  EXPECT_EQ(countLaunches(sum(input({1 << 20, 128}) * Weights, 1)), 2U);
}

TEST_F(GPUPlan, AllOfABroadcastExpressionIsStoredInOneKernel) {
  Array Scores = input({1 << 20, 1});
  Array Misses = (1 / (1 + exp(-(Scores + input({}))))) - input({1 << 20, 1});
  std::string Text = explain(sum(std::move(Misses) * input({1 << 20, 128}), 0));
  EXPECT_THAT(Text, testing::StartsWith("3 kernels"));
  EXPECT_THAT(Text, testing::HasSubstr("kernel 2: se_fused_multiply_sum,"));
}

TEST_F(GPUPlan, IndicesPastThirtyTwoBitsCompile) {
  Array X = input({5, std::int64_t{1} << 30}, DType::Int8);
  EXPECT_EQ(countLaunches(X + X(0)), 1U);
  EXPECT_EQ(countLaunches(argmax(X)), 2U);
}

} // namespace
} // namespace streamexecutor
