/// \file
/// Emits a region's values at given coordinates: what all algorithms share.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "Codegen/Builder.h"
#include "Codegen/Region.h"
#include "Codegen/States.h"

namespace streamexecutor::detail {

/// A place in the loops, or a vector of consecutive places along one
/// dimension, and the values that have been emitted for it.
struct Point {
  /// A point inside this one's loops, which sees this one's values.
  Point makeChild() const {
    return {this, Coordinates, VectorDimension, Width, IsLive};
  }
  void place(int Dimension, ir::Value Coordinate, int Lanes = 1) {
    Coordinates[Dimension] = Coordinate;
    if (Lanes > 1) {
      VectorDimension = Dimension;
      Width = Lanes;
    }
  }

  const Point *Parent = nullptr;
  std::vector<ir::Value> Coordinates;
  int VectorDimension = -1;
  int Width = 1;
  /// Does not exist if it always holds. An idle thread has valid coordinates,
  /// but what it has of a row's reduction or scan is no true result.
  ir::Value IsLive = {};
  absl::flat_hash_map<ValueIndex, Element> Known = {};
};

/// How a range is dealt to `Lanes` threads, in vectors.
struct SweepShape {
  ir::Value Lane;
  int Lanes = 1;
  /// A power of two. The range starts at a multiple of it.
  int Width = 1;
  int Unroll = 1;
  bool HasTail = false;
};

class RegionEmitter {
public:
  RegionEmitter(const KernelStructure &Structure, const CodeTarget &Target);

  ir::Builder &getBuilder() { return B; }
  const KernelStructure &getStructure() const { return Structure; }
  const Schedule &getPlan() const { return Structure.Plan; }
  ir::Scalar getIndexType() const { return IndexType; }
  const std::vector<WordSource> &getWords() const { return Words; }
  /// The number of the argument word that holds `Source`.
  std::uint32_t findWord(const WordSource &Source);

  // These have the index type.
  ir::Value index(std::int64_t Number) { return B.constant(IndexType, Number); }
  ir::Value get(const WordSource &Source);
  ir::Value get(Tiling Name) { return get(WordSource::tile(Name)); }
  ir::Value getLocalId() { return B.convert(B.localId(), IndexType); }

  struct Division {
    ir::Value Quotient;
    ir::Value Remainder;
  };
  Division divide(ir::Value Number, WordSource Divisor);
  /// Sets the coordinates from `Begin` to before `End`, but for `Skipped`.
  void unflatten(ir::Value Flat, int Begin, int End, Point &At,
                 int Skipped = -1);

  /// Calls `Body` with each unit of work that falls to this group, and writes
  /// out what that has staged.
  void forEachItem(absl::FunctionRef<void(ir::Value)> Body);

  /// Loops over this thread's share of [Begin, End). `Body` gets the starts of
  /// one or more vectors, in order, and their width.
  void sweep(ir::Value Begin, ir::Value End, const SweepShape &Shape,
             absl::FunctionRef<void(std::span<const ir::Value>, int)> Body);

  Point makePoint() const;
  Element evaluate(Point &At, ValueIndex Index);
  /// Emits the loads that `Target` needs first, so that all are in flight
  /// before any is used.
  void prefetch(Point &At, ValueIndex Target);
  void prefetchOutputs(Point &At, std::span<const std::size_t> Ports);
  /// Evaluates these output ports at every point, then stores them.
  void emitOutputs(std::span<Point> Points, std::span<const std::size_t> Ports,
                   std::span<const ir::Value> Guards = {});
  std::vector<std::size_t> findOutputs() const;
  /// Those that do, or do not, extend along the row.
  std::vector<std::size_t> findOutputs(bool AlongRow) const;

  StoredElement load(const Point &At, std::size_t PortIndex) {
    return load(At, PortIndex, getElementIndex(At, Structure.Ports[PortIndex]));
  }

  /// How far a tile shifts back in the row of `At`, whose last outer coordinate
  /// it ignores. See Schedule::Skew.
  ir::Value findSkew(Point At);

  /// Makes the atomic scatter add to `Bins`, a group's own, where it can.
  void setPrivateBins(ir::MemoryId Bins) { PrivateBins = Bins; }
  /// Adds a U32 or U64 to element `Index` of an atomic scatter's port.
  void addAtomically(std::size_t PortIndex, ir::Value Index, ir::Value Amount);

  std::unique_ptr<Reducer> makeReducerFor(ValueIndex Reduction);
  /// The state of a reduction's input at a point.
  ReduceState lift(Point &At, ValueIndex Reduction, const Reducer &Rule);

private:
  ir::Value getStride(const Port &P, int Dimension);
  ir::Value getElementIndex(const Point &At, const Port &P);
  StrideClass getVectorClass(const Point &At, const Port &P) const;
  ir::Value getPositions(const Point &At, const Port &P);
  /// A vector of this port's elements, which starts at `First`.
  StoredElement load(const Point &At, std::size_t PortIndex, ir::Value First);
  void store(const Point &At, std::size_t PortIndex, ir::Value First,
             const Element &Result);
  ir::Value getConstantWord(ValueIndex Constant, int Number);
  Element readConstant(const RegionValue &Constant);
  Element compute(Point &At, ValueIndex Index);
  Element reduceSerially(Point &At, ValueIndex Reduction);

  // Indirect.cpp
  StoredElement loadEach(std::size_t PortIndex, ir::Value Indices);
  Element gather(Point &At, const RegionValue &Wanted);
  Element search(Point &At, const RegionValue &Wanted);
  Element check(Point &At, const RegionValue &Wanted);
  void addPrivately(std::size_t PortIndex, ir::Value Index, ir::Value Amount);
  void scatter(Point &At, std::size_t PortIndex);
  void scatterOne(std::size_t PortIndex, ir::Value Index, Element Result);

  // WholeSectors.cpp
  void stageRows(ir::Value Item, absl::FunctionRef<void(ir::Value)> Body);
  void stage(const Point &At, ir::Value First, const StoredElement &Stored);

  // DrawEmitter.cpp
  Element draw(Point &At, const RegionValue &Wanted);

  const KernelStructure &Structure;
  ir::Builder B;
  ir::Scalar IndexType;
  std::vector<WordSource> Words;
  std::vector<ir::MemoryId> PortMemories;
  std::optional<ir::MemoryId> PrivateBins;
  /// Holds the staged port's elements from `FirstStaged` on.
  ir::MemoryId StagedRows = 0;
  ir::Value FirstStaged;
};

/// 0, 1, ..., `Count` - 1, one in each lane.
ir::Value numberLanes(ir::Builder &B, ir::Scalar Type, int Count);

} // namespace streamexecutor::detail
