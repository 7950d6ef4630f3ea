#include "opencl/OpenCLProgram.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace streamexecutor::detail {
namespace {

Expected<OpenCLOwner<cl_program>> build(const OpenCLContext &Context,
                                        OpenCLOwner<cl_program> Program,
                                        const std::string &Options) {
  SE_TRY(Context.getStatus());
  cl_device_id Id = Context.getDevice();
  Error Failure =
      checkOpenCL(cl().BuildProgram(Program.get(), 1, &Id, Options.c_str(),
                                    nullptr, nullptr),
                  "building the OpenCL program");
  if (!Failure)
    return Program;
  return Error(Failure.getCode(),
               concat(Failure.getMessage(), "; build log:\n",
                      queryText(cl().GetProgramBuildInfo, Program.get(), Id,
                                CL_PROGRAM_BUILD_LOG)));
}

} // namespace

Expected<OpenCLOwner<cl_program>> buildProgram(const OpenCLContext &Context,
                                               const OpenCLSource &Source) {
  // Some drivers refuse empty text instead of finding no kernel in it.
  const char *Text = Source.Text.empty() ? "\n" : Source.Text.c_str();
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_program> Program(
      cl().CreateProgramWithSource(Context.get(), 1, &Text, nullptr, &Code));
  SE_TRY(checkOpenCL(Code, "clCreateProgramWithSource"));
  return build(Context, std::move(Program), Source.Options);
}

Expected<OpenCLOwner<cl_program>>
buildProgramFromBinary(const OpenCLContext &Context, std::string_view Binary,
                       const std::string &Options) {
  cl_device_id Id = Context.getDevice();
  std::size_t Size = Binary.size();
  const auto *Bytes = reinterpret_cast<const unsigned char *>(Binary.data());
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_program> Program(cl().CreateProgramWithBinary(
      Context.get(), 1, &Id, &Size, &Bytes, nullptr, &Code));
  SE_TRY(checkOpenCL(Code, "clCreateProgramWithBinary"));
  return build(Context, std::move(Program), Options);
}

Expected<std::string> getProgramBinary(cl_program Program) {
  std::string Binary(queryValue<std::size_t>(cl().GetProgramInfo, Program,
                                             CL_PROGRAM_BINARY_SIZES),
                     '\0');
  if (Binary.empty())
    return unsupported("the OpenCL driver gives no binary for this program");
  char *Bytes = Binary.data();
  SE_TRY(checkOpenCL(cl().GetProgramInfo(Program, CL_PROGRAM_BINARIES,
                                         sizeof(Bytes),
                                         static_cast<void *>(&Bytes), nullptr),
                     "reading the program's binary"));
  return Binary;
}

std::vector<std::string> getKernelNames(cl_program Program) {
  // NVIDIA's driver crashes if it is asked for the names of no kernels.
  if (queryValue<std::size_t>(cl().GetProgramInfo, Program,
                              CL_PROGRAM_NUM_KERNELS) == 0)
    return {};
  return absl::StrSplit(
      queryText(cl().GetProgramInfo, Program, CL_PROGRAM_KERNEL_NAMES), ';',
      absl::SkipEmpty());
}

Expected<OpenCLOwner<cl_kernel>> findKernel(cl_program Program,
                                            const std::string &Name) {
  cl_int Code = CL_SUCCESS;
  OpenCLOwner<cl_kernel> Kernel(
      cl().CreateKernel(Program, Name.c_str(), &Code));
  if (Code == CL_SUCCESS)
    return Kernel;
  std::vector<std::string> Names = getKernelNames(Program);
  if (Code != CL_INVALID_KERNEL_NAME && !Names.empty() && !Name.empty())
    return checkOpenCL(Code, "clCreateKernel");
  return notFound("the OpenCL program has no kernel named '", Name,
                  "'; it has ",
                  Names.empty() ? "none" : absl::StrJoin(Names, ", "));
}

} // namespace streamexecutor::detail
