/// \file
/// Arrays in NumPy's .npy and .npz files. All of these block, and their errors
/// name the file. Paths are used as given: no suffix is added.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include "streamexecutor/array/Handle.h"

namespace streamexecutor {
namespace detail {

/// Any kind of string, or a `std::filesystem::path`.
struct AnyPath {
  template <typename T>
    requires std::is_constructible_v<std::string, const T &>
  AnyPath(const T &Path) : Text(Path) {}

  std::string Text;
};

} // namespace detail

/// The array of a .npy file, on the current device. A file in Fortran order
/// gives a transposed view.
Array load(const detail::AnyPath &Path);

/// Writes a .npy file, which is on the disk when this returns. After an error
/// or a crash, the path still holds what it held before.
Error save(const detail::AnyPath &Path, const Array &A);

// The rest needs libzip.

/// One array of a .npz file.
Array load(const detail::AnyPath &Path, std::string_view Name);

/// Every array of a .npz file.
Expected<std::map<std::string, Array>> loadz(const detail::AnyPath &Path);

/// Writes a .npz file as safely as `save`: `savez(Path, {{"x", X}, {"y", Y}})`.
Error savez(const detail::AnyPath &Path,
            const std::map<std::string, Array> &Arrays);
Error savezCompressed(const detail::AnyPath &Path,
                      const std::map<std::string, Array> &Arrays);

} // namespace streamexecutor
