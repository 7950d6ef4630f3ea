/// \file
/// The array library: NumPy's semantics, fused into generated kernels.

#pragma once

#include "streamexecutor/DType.h"
#include "streamexecutor/StreamExecutor.h"
#include "streamexecutor/array/Batches.h"
#include "streamexecutor/array/Creation.h"
#include "streamexecutor/array/DLPack.h"
#include "streamexecutor/array/Elementwise.h"
#include "streamexecutor/array/Evaluation.h"
#include "streamexecutor/array/Files.h"
#include "streamexecutor/array/Handle.h"
#include "streamexecutor/array/Indexing.h"
#include "streamexecutor/array/Operators.h"
#include "streamexecutor/array/Quantiles.h"
#include "streamexecutor/array/Rearranging.h"
#include "streamexecutor/array/Reductions.h"
#include "streamexecutor/array/Scans.h"
#include "streamexecutor/array/Sorting.h"
#include "streamexecutor/array/Statistics.h"
#include "streamexecutor/array/Views.h"
