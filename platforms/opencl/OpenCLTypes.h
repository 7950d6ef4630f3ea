/// \file
/// What can be learnt about an OpenCL C type from its name.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "opencl/OpenCLProgram.h"

namespace streamexecutor::detail {

struct OpenCLType {
  /// Of a scalar, or of a vector's components. `Integer` has an unknown sign,
  /// and `Opaque` is a structure, a union or a vector behind a typedef.
  enum class Family : std::uint8_t {
    Opaque,
    Integer,
    Signed,
    Unsigned,
    Floating
  };

  Family Kind = Family::Opaque;
  std::size_t ByteCount = 0;
  /// Less than `ByteCount` only for a built-in vector.
  std::size_t ComponentBytes = 0;
};

/// A scalar or vector type that the language names, such as "uint" or "half8".
std::optional<OpenCLType> findBuiltinType(const std::string &Name);

/// Asks the compiler about types that `Source` defines, by building it again.
/// Gives nothing if the compiler will not say.
std::map<std::string, OpenCLType>
measureTypes(const OpenCLContext &Context, OpenCLSource Source,
             const std::set<std::string> &Names);

} // namespace streamexecutor::detail
