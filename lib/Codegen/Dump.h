/// \file
/// Kernel IR as people read it. These accept invalid IR.

#pragma once

#include <string>
#include <string_view>

#include "Codegen/IR.h"

namespace streamexecutor::detail::ir {

/// Such as "f32".
std::string_view getName(Scalar Element);
/// Such as "f32" or "f32x4".
std::string format(Type Of);

/// Such as "%7 = add f32x4 %5, %6".
std::string dump(const Instruction &I, ValueId Id);
std::string dump(const Function &Kernel);

} // namespace streamexecutor::detail::ir
