/// \file
/// A fused region: the scalar program of one kernel, and the loops around it.
///
/// What shapes the code is kept apart from the numbers that a launch passes.
/// Generators see only the former, so it is a complete key for their result.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "Codegen/Reducers.h"
#include "Codegen/ScalarOps.h"

namespace streamexecutor::detail {

using ValueIndex = std::uint16_t;
inline constexpr ValueIndex NoValue = UINT16_MAX;
inline constexpr std::uint16_t NoPort = UINT16_MAX;

/// Operands come before their users.
struct RegionValue {
  enum class Kind : std::uint8_t {
    /// The element, or the Int64 position, that port `Slot` gives.
    Read,
    /// Constant number `Slot`.
    Constant,
    Apply,
    /// Reduces operand 0 over the row dimensions. Operand 1 is the position,
    /// or the body of a custom operation, whose start value is operand 2.
    RowReduce,
    /// The same over serial dimension number `Slot`, within one thread.
    SerialReduce,
    /// In a custom operation's body: its left (0) or right (1) argument.
    Parameter,
    /// The running result of operand 0 along the row. Operand 1 is the body of
    /// a custom operation, or the keys of a KeyedSum. Port `Slot`, if it is not
    /// NoPort, gives the result at the end of each split but the last.
    RowScan,
    /// The element that lies operand 0 beyond where port `Slot` is.
    Gather,
    /// How many of the operand 1 sorted elements at port `Slot` come before
    /// operand 0. Equal ones do if `Op` is not 0.
    Search,
    /// Gives operand 0, a Bool. If that holds, stores a token and operand 1 at
    /// port `Slot`. Operand 2 is a constant: the token, and where they go.
    Check,
    /// The random element at the position that port `Slot` gives. The operands
    /// are the first counter, the parameter and, as a constant, the key.
    Draw
  };

  ScalarOp getScalarOp() const { return static_cast<ScalarOp>(Op); }
  /// Whether it needs its operands only at its own point of the loops.
  bool isLocal() const { return What == Kind::Apply || What >= Kind::Gather; }
  ReduceOp getReduceOp() const { return static_cast<ReduceOp>(Op); }

  Kind What = Kind::Constant;
  DType Type = DType::Bool;
  std::uint16_t Op = 0;
  std::uint16_t Slot = 0;
  std::array<ValueIndex, 3> Operands = {NoValue, NoValue, NoValue};
};

/// Something that the loops walk through with strides.
struct Port {
  enum class Kind : std::uint8_t {
    Input,
    /// An input that the output overwrites, element for element.
    OverwrittenInput,
    /// What a Gather or a Search reads.
    Table,
    /// A scan's input, which has an element for each split of the row.
    Carry,
    Position,
    DrawPosition,
    /// Where a Check reports.
    Report,
    Output,
    /// Outputs at computed offsets. The second adds to elements that no other
    /// iteration reaches; the third adds integers of 32 or 64 bits to any.
    Scatter,
    ScatterUpdate,
    ScatterAtomic
  };

  Kind Role = Kind::Input;
  DType Type = DType::Bool;
  /// Its row in the table of strides, which equal ports share.
  std::uint16_t Walk = 0;
  /// What an output stores.
  ValueIndex Value = NoValue;
  /// For a scatter: how far beyond the port's own place, and whether at all.
  ValueIndex Offset = NoValue;
  ValueIndex Guard = NoValue;

  /// Whether each iteration reads the element that the port is at.
  bool isInput() const { return Role <= Kind::OverwrittenInput; }
  bool isReadOnly() const { return Role <= Kind::Carry; }
  bool isOutput() const { return Role >= Kind::Output; }
  bool isScatter() const { return Role >= Kind::Scatter; }
  bool isMemory() const {
    return Role != Kind::Position && Role != Kind::DrawPosition;
  }
};

enum class StrideClass : std::uint8_t { Zero, One, Other };

/// How the loops are spread over threads. Scheduler.h chooses it.
struct Schedule {
  enum class Algorithm : std::uint8_t {
    Map,
    Transpose,
    Tally,
    Reduce,
    ColumnSums,
    Scan
  };
  /// A reduction that is split takes two kernels, with states between them.
  enum class Stage : std::uint8_t { Whole, Partial, Finish };

  Algorithm Method = Algorithm::Map;
  Stage Part = Stage::Whole;
  bool HasWideIndex = false;
  /// Whether vectors, and neighbouring threads, lie along the row.
  bool IsAlongRow = false;
  /// Map: a tile spans several rows, since they are too short for a group.
  bool IsFlat = false;
  /// Whether the vectors may leave elements over.
  bool HasTail = false;
  /// Map: whether every vector of random elements starts a block.
  bool HasAlignedDraws = false;
  std::uint8_t Width = 1;
  std::uint8_t Unroll = 1;
  std::uint8_t SerialWidth = 1;
  /// Reduce: if not 0, each thread holds this many vectors of the whole row.
  std::uint16_t HeldVectors = 0;
  std::uint16_t GroupSize = 1;
  /// The threads that share a row. Not for Transpose or ColumnSums.
  std::uint16_t Lanes = 1;
  /// Reduce: if not 1, a slot takes the whole of the last outer dimension,
  /// which has this extent, so that its rows share what they have in common.
  std::uint8_t BundledRows = 1;
  /// Map and Transpose: if not 0, tiles shift back by less than this, so that
  /// each row of port `ShiftedPort` is written from the start of a sector.
  std::uint8_t Skew = 0;
  std::uint16_t ShiftedPort = NoPort;
  /// Reduce and Scan: an output whose short rows a group gathers in shared
  /// memory, and then writes as one run.
  std::uint16_t StagedPort = NoPort;
  /// Transpose and ColumnSums: the side of a tile. Tally: the most bins. With a
  /// staged port: the most elements.
  std::uint16_t TileSide = 0;
  /// Transpose: its side along the tile dimension, which may be shorter.
  /// Tally: `TileSide` again if the bins' high words fit on chip too.
  std::uint16_t CrossSide = 0;
  /// Transpose: the dimension along which the staged inputs are contiguous.
  std::uint16_t TileDimension = 0;
  /// Dimensions are numbered outer first, then row, then serial. There is
  /// always an outer one, and a row if anything reduces over it.
  std::uint8_t OuterRank = 0;
  std::uint8_t RowRank = 0;
};

struct KernelStructure {
  int getRowBegin() const { return Plan.OuterRank; }
  int getSerialBegin() const { return Plan.OuterRank + Plan.RowRank; }
  int getRank() const {
    return getSerialBegin() + static_cast<int>(SerialExtents.size());
  }
  StrideClass getStrideClass(const Port &P, int Dimension) const {
    return StrideClasses[(P.Walk * getRank()) + Dimension];
  }

  bool operator==(const KernelStructure &Other) const;
  std::size_t hash() const;

  Schedule Plan;
  std::vector<RegionValue> Values;
  std::vector<Port> Ports;
  std::vector<StrideClass> StrideClasses;
  /// 0 where the extent is an argument, and the loop is not unrolled.
  std::vector<std::uint8_t> SerialExtents;
};

/// A number that the scheduler works out for the generated code.
enum class Tiling : std::uint8_t {
  /// Units of work, and how many a group takes where it has one thread.
  Items,
  ItemsPerGroup,
  /// Elsewhere, the first group's item: 0, or the last for going backwards.
  FirstItem,
  /// With a staged port: the slots that a group uses.
  TileLength,
  /// Vectors or tiles along the last outer dimension.
  InnerCount,
  /// Transpose: tiles along the tile dimension.
  CrossCount,
  /// Vectors or tiles in all outer dimensions; and that, padded to full groups.
  OuterCount,
  PaddedOuterCount,
  OuterElements,
  /// In elements; but in vectors where threads hold the row or divide it.
  RowLength,
  RowInnerCount,
  Splits,
  SplitLength,
  /// The bytes that each part of the split states takes.
  StateBytes,
  /// Tally: the elements of the destination.
  Bins,
  Count
};

/// Everything about a region that can change without a new kernel.
struct RegionNumbers {
  struct PortPlace {
    /// Of the first element: bytes into a buffer, or a position.
    std::int64_t Offset = 0;
    /// The low bits of that element's address, and of any computed offset.
    std::uint64_t AddressBits = 0;
    /// A bound on computed offsets, in elements.
    std::int64_t Reach = 0;
  };

  std::int64_t getStride(std::size_t Walk, std::size_t Dimension) const {
    return Strides[(Walk * Extents.size()) + Dimension];
  }
  std::int64_t &operator[](Tiling Name) {
    return Tiles[static_cast<std::size_t>(Name)];
  }

  std::vector<std::int64_t> Extents;
  std::vector<std::int64_t> Strides;
  std::vector<PortPlace> Places;
  std::vector<std::array<std::uint64_t, 2>> Constants;
  std::array<std::int64_t, static_cast<std::size_t>(Tiling::Count)> Tiles = {};
  std::int64_t Groups = 0;
};

/// Says where one argument word of a kernel comes from.
struct WordSource {
  enum class Kind : std::uint8_t {
    Extent,
    Stride,
    PortOffset,
    Constant,
    Tile,
    StateOffset
  };

  static WordSource extent(int Dimension) { return {Kind::Extent, Dimension}; }
  static WordSource tile(Tiling Name) {
    return {Kind::Tile, static_cast<int>(Name)};
  }

  std::uint64_t read(const RegionNumbers &Numbers) const;
  bool operator==(const WordSource &) const = default;

  Kind From = Kind::Extent;
  int First = 0;
  int Second = 0;
  /// Gives, in place of the number, a multiplier (low half) and a shift (high
  /// half) that divide anything below 2^31 by it.
  bool AsReciprocal = false;
};

/// For each value, the number of row reductions in a chain that it waits for.
void findPhases(const std::vector<RegionValue> &Values,
                std::vector<std::uint8_t> &Phases);

} // namespace streamexecutor::detail
