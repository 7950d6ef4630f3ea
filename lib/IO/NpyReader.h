/// \file
/// Reads the .npy format, from a file or from an archive's entry.

#pragma once

#include "IO/ByteSource.h"
#include "IO/NpyHeader.h"
#include "streamexecutor/array/Handle.h"

namespace streamexecutor::detail {

/// Also checks that the source holds all the elements that the header claims.
Expected<NpyHeader> readNpyHeader(ByteSource &Source);

/// The array that `Header` describes, on the current device. With its first
/// extent and its offset changed, a row-major header describes some of the
/// rows.
Expected<Array> readNpyElements(ByteSource &Source, const NpyHeader &Header);

/// Both of these.
Expected<Array> readNpy(ByteSource &Source);

} // namespace streamexecutor::detail
