/// \file
/// Writes the .npy format, for a file or for an archive's entry.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "streamexecutor/array/Handle.h"

namespace streamexecutor::detail {

/// Gives an array's file in pieces, so that neither the host nor the device has
/// to hold a second copy of it.
class NpyWriter {
public:
  /// Evaluates `A`, and fails if it cannot be saved.
  static Expected<NpyWriter> create(const Array &A);

  std::uint64_t getByteCount() const;

  /// The next bytes, valid until the next call; none at the end.
  Expected<std::string_view> next();

private:
  NpyWriter(Array Elements, std::string Header)
      : Elements(std::move(Elements)), Header(std::move(Header)) {}

  Array selectPiece() const;

  /// Its row-major order is that of the file.
  Array Elements;
  std::string Header;
  bool HasGivenHeader = false;
  std::int64_t ElementsGiven = 0;
  std::string Piece;
};

} // namespace streamexecutor::detail
