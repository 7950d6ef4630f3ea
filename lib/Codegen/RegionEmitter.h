/// \file
/// Emits a region's values at given coordinates: what all algorithms share.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "Codegen/Builder.h"
#include "Codegen/Region.h"

namespace streamexecutor::detail {

/// A place in the loops, or a vector of consecutive places along one
/// dimension, and the values that have been emitted for it.
struct Point {
  /// A point inside this one's loops, which sees this one's values.
  Point makeChild() const {
    return {this, Coordinates, VectorDimension, Width};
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

  /// Calls `Body` with each unit of work that falls to this group.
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
  /// Evaluates these output ports at every point, then stores them.
  void emitOutputs(std::span<Point> Points, std::span<const std::size_t> Ports,
                   std::span<const ir::Value> Guards = {});
  /// The output ports that do, or do not, extend along the row.
  std::vector<std::size_t> findOutputs(bool AlongRow) const;

  StoredElement load(const Point &At, std::size_t PortIndex);

  std::unique_ptr<Reducer> makeReducerFor(ValueIndex Reduction);
  /// The state of a reduction's input at a point.
  ReduceState lift(Point &At, ValueIndex Reduction, const Reducer &Rule);

private:
  ir::Value getStride(const Port &P, int Dimension);
  ir::Value getElementIndex(const Point &At, const Port &P);
  StrideClass getVectorClass(const Point &At, const Port &P) const;
  ir::Value getPositions(const Point &At, const Port &P);
  void store(const Point &At, std::size_t PortIndex, const Element &Result);
  Element readConstant(const RegionValue &Constant);
  Element compute(Point &At, ValueIndex Index);
  Element reduceSerially(Point &At, ValueIndex Reduction);

  const KernelStructure &Structure;
  ir::Builder B;
  ir::Scalar IndexType;
  std::vector<WordSource> Words;
  std::vector<ir::MemoryId> PortMemories;
};

/// Combines neighbours, then their results, and so on: order is kept.
ReduceState combineAll(const Monoid &Rule, std::vector<ReduceState> States);

/// Combines the lanes of a state. Only for commutative reducers.
ReduceState foldLanes(const Monoid &Rule, ReduceState State, int Width);

/// A reduction's state in variables, for use across a loop.
class Accumulator {
public:
  Accumulator(ir::Builder &B, const Monoid &Rule, int Width);
  ReduceState get() const;
  void add(const ReduceState &Next) const;

private:
  ir::Builder &B;
  const Monoid &Rule;
  std::vector<ir::Variable> Parts;
};

} // namespace streamexecutor::detail
