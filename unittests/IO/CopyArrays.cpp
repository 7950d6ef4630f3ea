/// \file
/// The library's side of test_files.py.
///
///     CopyArrays FILE...
///
/// Prints a line for each array: its name, type, shape and row-major bytes, or
/// an error. Saves what it loaded as FILE.out, and a .npz also as FILE.small.

#include <cstdio>
#include <iostream>

#include "streamexecutor/Array.h"

namespace se = streamexecutor;

static se::Error print(const std::string &Name, const se::Array &A) {
  auto Bytes =
      se::view(se::ravel(A), se::DType::UInt8).toVector<std::uint8_t>();
  if (!Bytes)
    return Bytes.takeError();
  std::cout << Name << '\t' << A.getDType() << '\t' << A.getShape() << '\t';
  for (std::uint8_t Byte : *Bytes)
    std::printf("%02x", Byte);
  std::cout << '\n';
  return se::Error::success();
}

static se::Error copyArchive(const std::string &Path) {
  auto Arrays = se::loadz(Path);
  if (!Arrays)
    return Arrays.takeError();
  for (const auto &[Name, A] : *Arrays)
    if (se::Error E = print(Name, A))
      return E;
  if (se::Error E = se::savez(Path + ".out", *Arrays))
    return E;
  return se::savezCompressed(Path + ".small", *Arrays);
}

static se::Error copyArray(const std::string &Path) {
  se::Array A = se::load(Path);
  if (se::Error E = print("", A))
    return E;
  return se::save(Path + ".out", A);
}

int main(int Count, char **Arguments) {
  bool HasFailed = false;
  for (std::string Path : std::span(Arguments + 1, Count - 1)) {
    if (se::Error E =
            Path.ends_with(".npz") ? copyArchive(Path) : copyArray(Path)) {
      std::cout << E.getMessage() << '\n';
      HasFailed = true;
    }
  }
  return HasFailed;
}
