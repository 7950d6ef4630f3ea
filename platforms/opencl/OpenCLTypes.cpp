#include "opencl/OpenCLTypes.h"

#include <array>

#include "Support/Log.h"
#include "absl/strings/substitute.h"

namespace streamexecutor::detail {
namespace {

using Family = OpenCLType::Family;

struct Scalar {
  std::string_view Name;
  Family Kind;
  std::size_t ByteCount;
};

constexpr Scalar Scalars[] = {
    {"char", Family::Signed, 1},
    {"signed char", Family::Signed, 1},
    {"uchar", Family::Unsigned, 1},
    {"unsigned char", Family::Unsigned, 1},
    {"short", Family::Signed, 2},
    {"ushort", Family::Unsigned, 2},
    {"unsigned short", Family::Unsigned, 2},
    {"int", Family::Signed, 4},
    {"uint", Family::Unsigned, 4},
    {"unsigned int", Family::Unsigned, 4},
    {"long", Family::Signed, 8},
    {"ulong", Family::Unsigned, 8},
    {"unsigned long", Family::Unsigned, 8},
    {"half", Family::Floating, 2},
    {"float", Family::Floating, 4},
    {"double", Family::Floating, 8},
};

/// Suffixes, and the components that such a vector has room for.
constexpr std::pair<std::string_view, std::size_t> Widths[] = {
    {"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};

// A required work-group size is the one constant that a driver reports without
// running anything. This kernel's is the size of type $1, then 2 if that is an
// integer, 3 if it is floating and otherwise 1.
constexpr const char *ProbeKernel = R"(
__kernel __attribute__((reqd_work_group_size(sizeof($1),
    1 + (__builtin_classify_type(*(__global $1 *)0) == 1) +
    2 * (__builtin_classify_type(*(__global $1 *)0) == 8), 1)))
void $0(void) {}
)";

std::string getProbeName(std::size_t Index) {
  return concat("streamexecutor_type_probe_", Index);
}

} // namespace

std::optional<OpenCLType> findBuiltinType(const std::string &Name) {
  for (const Scalar &S : Scalars)
    for (auto [Suffix, Components] : Widths)
      if (Name.starts_with(S.Name) &&
          std::string_view(Name).substr(S.Name.size()) == Suffix)
        return OpenCLType{S.Kind, S.ByteCount * Components, S.ByteCount};
  return std::nullopt;
}

std::map<std::string, OpenCLType>
measureTypes(const OpenCLContext &Context, OpenCLSource Source,
             const std::set<std::string> &Names) {
  if (Names.empty())
    return {};
  Source.Text += '\n';
  Source.Options += " -w";
  for (std::size_t Index = 0; const std::string &Name : Names)
    Source.Text += absl::Substitute(ProbeKernel, getProbeName(Index++), Name);
  auto Program = buildProgram(Context, Source);
  if (!Program) {
    logMessage(LogLevel::Info, "a kernel's own types go unchecked: ",
               Program.takeError().getMessage());
    return {};
  }

  std::map<std::string, OpenCLType> Types;
  for (std::size_t Index = 0; const std::string &Name : Names) {
    auto Probe = findKernel(Program->get(), getProbeName(Index++));
    if (!Probe)
      continue;
    auto [Bytes, Class, Unused] = queryValue<std::array<std::size_t, 3>>(
        cl().GetKernelWorkGroupInfo, Probe->get(), Context.getDevice(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    constexpr std::array Families = {Family::Opaque, Family::Integer,
                                     Family::Floating};
    if (Bytes != 0 && Class >= 1 && Class <= Families.size())
      Types[Name] = {Families[Class - 1], Bytes, Bytes};
  }
  return Types;
}

} // namespace streamexecutor::detail
