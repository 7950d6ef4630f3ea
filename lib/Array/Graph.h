/// \file
/// What the array functions are written with: ways to add to the graph of
/// pending expressions. Checks of types and axes come before these calls.
///
/// Each `make` function gives a failed array if an operand has failed, with the
/// operand's message; its own errors start with `Operation`. Move arrays in:
/// a handle that is still held counts as one that the program can name.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "Array/Layout.h"
#include "Codegen/Draws.h"
#include "Codegen/Reducers.h"
#include "Codegen/ScalarOps.h"
#include "absl/functional/function_ref.h"
#include "streamexecutor/array/Handle.h"

namespace streamexecutor::detail {

struct ScalarAccess {
  /// Bool, Int64, UInt64, Float64 or Complex128.
  static DType getType(const Scalar &S) { return S.Type; }
  /// The value, as an element of that type.
  static const void *getData(const Scalar &S) {
    return isInexact(S.Type) ? static_cast<const void *>(&S.Number) : &S.Bits;
  }
};

struct ArrayAccess {
  /// Null if the argument is a scalar.
  static Array *getArray(ArrayOrScalar &Argument) {
    return Argument.IsScalar ? nullptr : &Argument.Elements;
  }
  static const Scalar &getScalar(const ArrayOrScalar &Argument) {
    return Argument.Number;
  }
  static const auto &getChoice(const Index &I) { return I.Choice; }
  /// For a write. Null if `A` was moved from.
  static std::shared_ptr<Selection> takeSelection(SelectedArray &A);

  // For the graph's own files.
  static Node *&getBase(Array &A) { return A.Base; }
  static Node *getBase(const Array &A) { return A.Base; }
  static const SharedLayout *&getView(Array &A) { return A.View; }
  static const SharedLayout *getView(const Array &A) { return A.View; }
};

/// One element as memory holds it, padded with zeros.
using ConstantBits = std::array<std::uint64_t, 2>;

/// An operand, and the type that it is converted to before use.
struct Input {
  static Input of(Array Value, DType As) { return {std::move(Value), As}; }
  static Input constant(const ConstantBits &Bits, DType Type) {
    return {{}, Type, true, Bits};
  }

  Array Value;
  DType Type = DType::Bool;
  bool IsConstant = false;
  ConstantBits Bits = {};
};

Array makeFailed(Error Failure);
/// The same, with "Operation: " before the message.
Array makeFailed(std::string_view Operation, const Error &Failure);
/// A failed array that remembers `Of`'s storage: a write to it is refused.
Array makeFailedView(Array Of, Error Failure);

/// As getShape, without the copy.
const Shape &peekShape(const Array &A);
Layout getLayout(const Array &A);

/// Another view of the storage that `Of` views. `View` stays within it.
Array makeView(Array Of, Layout View);

// These four check the shape, and use the current device unless one is given.
Array makeConstant(std::string_view Operation, const Shape &Extents, DType Type,
                   const ConstantBits &Bits, std::optional<Device> On = {});
Array makeUninitialized(std::string_view Operation, const Shape &Extents,
                        DType Type, std::optional<Device> On = {});
/// Each element's Int64 position in row-major order.
Array makePositions(std::string_view Operation, const Shape &Extents,
                    std::optional<Device> On = {});
/// Has read `Elements` when it returns.
Array makeFromHost(std::string_view Operation, const void *Elements,
                   const Shape &Extents, DType Type,
                   std::optional<Device> On = {});

/// An array over executor memory, whose element count the shape must match.
Array makeFromMemory(std::string_view Operation, const MemoryRange &Memory,
                     const Shape &Extents, DType Type);

/// Broadcasts up to three inputs and checks that they share a device. If all
/// are constants, the result has rank 0 and is on the current device.
Array makeApply(std::string_view Operation, ScalarOp Op, DType Result,
                std::span<Input> Inputs);

/// A row-major copy with storage of its own, converted to `Type`.
Array makeCopy(std::string_view Operation, Array Source, DType Type);

/// Bit N stands for axis N.
using AxisMask = std::uint32_t;

/// No reduced axis has extent 0; there may be no axis at all. Positions count
/// through the reduced axes in row-major order. `Result` is the reducer's type.
Array makeReduction(std::string_view Operation, ReduceOp Op, Input Source,
                    DType Result, AxisMask Axes, bool KeepDims);

/// The same for `Combine(Start, Combine(Combine(x0, x1), ...))`, in any
/// bracketing. Calls `Combine` once, on stand-ins of rank 0 and the source's
/// type, and checks that it gives such an array by elementwise functions.
Array makeCustomReduction(std::string_view Operation,
                          absl::FunctionRef<Array(Array, Array)> Combine,
                          Input Source,
                          const std::optional<ConstantBits> &Start,
                          AxisMask Axes, bool KeepDims);

/// Random elements: block N of the row-major order is emitBlock's for the
/// counter `FirstCounter + N`. That is a UInt64 array of rank 0, and gives the
/// device. `Parameter` is broadcast to the shape.
Array makeDraws(std::string_view Operation, Distribution Law,
                const Shape &Extents, DType Type, Array FirstCounter,
                const ConstantBits &Key, Input Parameter);

/// Makes all kernels that compute `A` agree to the bit, as they must if one
/// sizes or checks what another indexes. Without this, each may add up a
/// pending sum in its own order. Evaluates nothing.
void makeRepeatable(const Array &A);

/// Writes `Source`, which has the destination's type, after broadcasting it. If
/// that is refused, for whatever reason, the storage is failed.
void write(std::string_view Operation, const Array &Destination, Input Source);

/// Fails the storage until takeError, unless it has failed already.
void refuseWrite(const Array &Destination, const Error &Reason);

} // namespace streamexecutor::detail
