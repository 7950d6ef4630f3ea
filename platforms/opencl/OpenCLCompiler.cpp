#include "opencl/OpenCLCompiler.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <bit>

#include "opencl/OpenCLKernel.h"
#include "opencl/OpenCLProgram.h"
#include "opencl/OpenCLSourceCompiler.h"

namespace streamexecutor::detail {
namespace {

CodeTarget describe(const OpenCLContext &Context) {
  const DeviceDescription &Device = Context.getDescription();
  bool IsCPU = Device.Kind == DeviceKind::CPU;
  // Other vendors' limit for a kernel may fall as it needs more registers.
  std::int64_t Sure = std::min<std::int64_t>({Context.isNVIDIA() ? 1024 : 256,
                                              Device.MaxThreadsPerBlock,
                                              Device.MaxBlockDimensions.X});
  auto Largest = static_cast<int>(std::bit_floor<std::uint64_t>(Sure));
  int Usual = std::min(IsCPU ? 64 : 256, Largest);
  bool HasShuffle =
      Context.isNVIDIA() &&
      Context.query<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7;
  // Drivers keep a few bytes of a group's memory for themselves.
  std::size_t Shared = std::min<std::size_t>(Device.MaxSharedBytesPerBlock,
                                             std::size_t{48} << 10);
  return {.Language = Dialect::OpenCL,
          .GroupSize = Usual,
          .MaxGroupSize = Largest,
          .SubgroupSize = HasShuffle ? 32 : 1,
          .ResidentThreads = Device.ComputeUnitCount * (IsCPU ? Usual : 2048),
          .SharedBytes = Shared - std::min<std::size_t>(Shared, 256),
          .HasFloat64 = Device.HasFloat64};
}

std::string chooseOptions(const OpenCLContext &Context) {
  bool CanRound =
      Context.query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return CanRound ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

class OpenCLCompiler final : public KernelCompiler,
                             public OpenCLSourceCompiler {
public:
  explicit OpenCLCompiler(const OpenCLContext &Context)
      : OpenCLSourceCompiler(Context), Target(describe(Context)),
        Options(chooseOptions(Context)) {}

  const CodeTarget &getTarget() const override { return Target; }

  Expected<std::string> getIdentity() override {
    const DeviceDescription &Device = Context.getDescription();
    auto *Vendor = Context.query<cl_platform_id>(CL_DEVICE_PLATFORM);
    return concat(
        queryText(cl().GetPlatformInfo, Vendor, CL_PLATFORM_VERSION), " ",
        queryText(cl().GetDeviceInfo, Context.getDevice(), CL_DEVICE_VERSION),
        " ", Device.Vendor, " ", Device.Name, " ", Device.DriverVersion, " ",
        Options);
  }

  Expected<std::string> getSourceIdentity() override { return getIdentity(); }

  Expected<std::string> compile(const std::string &Source) override {
    SE_TRY_ASSIGN(auto Program, buildProgram(Context, {Source, Options}));
    return getProgramBinary(Program.get());
  }

  Expected<std::unique_ptr<PlatformKernel>>
  load(const std::string &Binary, const std::string &Name,
       std::span<const KernelParameter> Signature) override {
    SE_TRY_ASSIGN(auto Program,
                  buildProgramFromBinary(Context, Binary, Options));
    SE_TRY_ASSIGN(auto Kernel, findKernel(Program.get(), Name));
    return std::make_unique<OpenCLKernel>(Context, std::move(Kernel), Signature,
                                          /*WasCompiled=*/false);
  }

private:
  const CodeTarget Target;
  const std::string Options;
};

} // namespace

std::unique_ptr<KernelCompiler>
makeOpenCLCompiler(const OpenCLContext &Context) {
  return std::make_unique<OpenCLCompiler>(Context);
}

} // namespace streamexecutor::detail
