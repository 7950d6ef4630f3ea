/// \file
/// Turns arrays of indices into offsets: what every gather and scatter shares.

#pragma once

#include <optional>
#include <vector>

#include "Array/Graph.h"
#include "Array/Scatter.h"

namespace streamexecutor::detail {

/// Elements of one storage: each lies its offset beyond its place in `Origin`.
struct Picks {
  /// A view with the shape of the selection.
  Array Origin;
  /// Integers of the same rank, whose extents are 1 outside the picked axes.
  Array Offsets;
  /// Bool, and broadcast likewise. A write leaves out where it does not hold.
  std::optional<Array> Guard;
  /// The picked axes, along which `Origin` stays in place.
  std::size_t FirstAxis = 0;
  std::size_t AxisCount = 0;
  /// Offsets lie in this range, and are multiples of 2 to the `Granule`.
  std::int64_t Lowest = 0;
  std::int64_t Highest = 0;
  int Granule = 0;
};

/// Collects the indices of one operation. Errors are kept until `finish`.
class PickBuilder {
public:
  enum class Purpose : std::uint8_t { Read, Write };

  PickBuilder(std::string_view Operation, Array Whole, Purpose Use)
      : Operation(Operation), Whole(std::move(Whole)), Use(Use) {}

  /// The user's indices along an axis of this extent, as Int64 within it. One
  /// that is out of range becomes 0, and fails the read or stops the write.
  /// `Axis` is for the message, and absent if the array counts as flat.
  Array check(Array Indices, std::int64_t Extent,
              std::optional<std::size_t> Axis);

  /// Valid Int64 indices, which count through `Axes` in row-major order.
  void add(Array Indices, const Layout &Axes);
  void add(Array Indices, std::int64_t Extent, std::int64_t Step);

  /// The indices broadcast together, and their axes go in before axis `Place`
  /// of `Rest`, the layout without the axes that they pick along.
  Expected<Picks> finish(const Layout &Rest, std::size_t Place);
  /// The same where the indices have `Rest`'s rank, and broadcast with it.
  Expected<Picks> finishAlong(const Layout &Rest);

private:
  std::string_view Operation;
  Array Whole;
  Purpose Use;
  Error Failure;
  /// An axis of extent 0 is an error only if something is picked from it.
  Error IfNotEmpty;
  std::optional<Array> Offsets;
  Picks Made;
  std::uint64_t StepBits = 0;
};

/// Gives the failure of picks that could not be made.
Array gather(std::string_view Operation, Expected<Picks> From);

/// `Source` is broadcast to the selection. A failure, that of the picks
/// included, refuses the write to `Destination`.
Error scatter(std::string_view Operation, const Array &Destination,
              Expected<Picks> To, Input Source, ScatterMode Mode);

/// Whether an operand, broadcast to the selection, changes along a picked axis.
bool variesWithPicks(const Array &Operand, const Picks &Chosen);

} // namespace streamexecutor::detail
