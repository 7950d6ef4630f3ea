/// \file
/// Arrays as arguments of a stream's methods. The public headers declare
/// bindArray and bindView.

#pragma once

#include "streamexecutor/array/Handle.h"

namespace streamexecutor::detail {

/// The stream's state, if the array is usable and on its device.
Expected<StreamState *> getStreamFor(const Array &A, const Stream &S);

} // namespace streamexecutor::detail
