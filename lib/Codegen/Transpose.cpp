/// \file
/// A map whose inputs are contiguous along another dimension than its output.
/// Each group reads a tile of them into shared memory in their order,
/// and computes in the output's.

#include "Codegen/Algorithms.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;

class TileKernel {
public:
  explicit TileKernel(RegionEmitter &E)
      : E(E), B(E.getBuilder()), Plan(E.getPlan()), Inner(Plan.OuterRank - 1),
        Cross(Plan.TileDimension), Pitch(Plan.CrossSide + 1) {
    const KernelStructure &Structure = E.getStructure();
    for (std::size_t I = 0; I < Structure.Values.size(); ++I) {
      const RegionValue &Each = Structure.Values[I];
      if (Each.What != RegionValue::Kind::Read ||
          !isStaged(Structure, Structure.Ports[Each.Slot]))
        continue;
      Tile Own{static_cast<ValueIndex>(I), Each.Slot, Each.Type, {}};
      for (int Part = 0; Part <= isComplex(Each.Type); ++Part)
        Own.Parts.push_back(
            B.addMemory({.Element = getStorageScalar(Each.Type),
                         .SharedCount = static_cast<std::size_t>(Pitch) *
                                        (Plan.TileSide + Plan.Skew)}));
      Tiles.push_back(std::move(Own));
    }
  }

  void emit(Value Item) {
    auto [Rest, InnerTile] =
        E.divide(Item, WordSource::tile(Tiling::InnerCount));
    auto [Batch, CrossTile] =
        E.divide(Rest, WordSource::tile(Tiling::CrossCount));
    Corner = E.makePoint();
    E.unflatten(Batch, 0, Inner, Corner, Cross);
    Corner.place(Inner, InnerTile * Plan.TileSide);
    Corner.place(Cross, CrossTile * Plan.CrossSide);

    int Lines = std::max(1, Plan.GroupSize * Plan.Width / Plan.CrossSide);
    int Each = std::max(1, (Plan.TileSide + Plan.Skew) / Lines);
    walk(Inner, Cross,
         Plan.GroupSize > 1 ? std::min(Each, Plan.Skew ? 9 : 8) : 1,
         [&](std::span<Point> Points) { stage(Points); });
    B.barrier();
    if (Plan.Skew)
      return computeAskew();
    walk(Cross, Inner, Plan.Unroll,
         [&](std::span<Point> Points) { compute(Points); });
  }

private:
  struct Tile {
    ValueIndex Read;
    std::size_t PortIndex;
    DType Type;
    std::vector<ir::MemoryId> Parts;
  };

  /// Covers the tile, with neighbouring threads or lanes along `Fast`.
  void walk(int Slow, int Fast, int Unroll,
            absl::FunctionRef<void(std::span<Point>)> Body) {
    auto GetSide = [&](int Dimension) {
      return Dimension == Cross ? Plan.CrossSide : Plan.TileSide;
    };
    int Across = std::clamp<int>(GetSide(Fast) / Plan.Width, 1, Plan.GroupSize);
    auto Sweep = [&](int Dimension, const SweepShape &Shape, auto Each) {
      Value Begin = Corner.Coordinates[Dimension];
      E.sweep(
          Plan.Skew && Dimension == Inner ? max(Begin - Plan.Skew, 0) : Begin,
          min(Begin + GetSide(Dimension), E.get(WordSource::extent(Dimension))),
          Shape, Each);
    };
    Value Local = E.getLocalId();
    Sweep(Slow, {Local / Across, Plan.GroupSize / Across, 1, Unroll},
          [&](std::span<const Value> Lines, int /*Width*/) {
            Sweep(Fast, {Local & (Across - 1), Across, Plan.Width, 1, true},
                  [&](std::span<const Value> Starts, int Width) {
                    std::vector<Point> Points;
                    for (Value Line : Lines) {
                      Point &At = Points.emplace_back(Corner.makeChild());
                      At.place(Slow, Line);
                      At.place(Fast, Starts[0], Width);
                    }
                    Body(Points);
                  });
          });
  }

  void compute(std::span<Point> Points, std::span<const Value> Guards = {}) {
    for (Point &At : Points)
      recall(At);
    E.emitOutputs(Points, E.findOutputs(), Guards);
  }

  /// Each thread takes one element of some lines, which shift each their own
  /// way.
  void computeAskew() {
    Value Local = E.getLocalId();
    Value Last = E.get(WordSource::extent(Inner)) - 1;
    Value Begin = Corner.Coordinates[Cross];
    E.sweep(
        Begin, min(Begin + Plan.CrossSide, E.get(WordSource::extent(Cross))),
        {Local / Plan.TileSide, Plan.GroupSize / Plan.TileSide, 1, Plan.Unroll},
        [&](std::span<const Value> Lines, int /*Width*/) {
          std::vector<Point> Points;
          std::vector<Value> Guards;
          for (Value Line : Lines) {
            Point &At = Points.emplace_back(Corner.makeChild());
            At.place(Cross, Line);
            Value Place = Corner.Coordinates[Inner] +
                          (Local & (Plan.TileSide - 1)) - E.findSkew(At);
            At.place(Inner, min(max(Place, 0), Last));
            At.IsLive = Guards.emplace_back(At.Coordinates[Inner] == Place);
          }
          compute(Points, Guards);
        });
  }

  Value locate(const Point &At) const {
    return ((At.Coordinates[Inner] - Corner.Coordinates[Inner] + Plan.Skew) *
            Pitch) +
           (At.Coordinates[Cross] - Corner.Coordinates[Cross]);
  }

  /// A GPU's vectors would need an alignment that the pitch does not give.
  void put(ir::MemoryId Part, Value Place, Value Vector) {
    if (Plan.GroupSize == 1)
      return B.store(Part, Place, Vector);
    for (int Lane = 0; Lane < Vector.getLanes(); ++Lane)
      B.store(Part, Place + Lane, B.extract(Vector, Lane));
  }

  void stage(std::span<Point> Points) {
    for (const Tile &Own : Tiles) {
      std::vector<StoredElement> Loaded;
      for (const Point &At : Points)
        Loaded.push_back(E.load(At, Own.PortIndex));
      for (std::size_t I = 0; I < Points.size(); ++I)
        for (std::size_t Part = 0; Part < Own.Parts.size(); ++Part)
          put(Own.Parts[Part], locate(Points[I]),
              Part ? Loaded[I].Imaginary : Loaded[I].Real);
    }
  }

  void recall(Point &At) {
    for (const Tile &Own : Tiles) {
      std::array<Value, 2> Parts;
      std::vector<Value> Lanes(At.Width);
      for (std::size_t Part = 0; Part < Own.Parts.size(); ++Part) {
        for (int Lane = 0; Lane < At.Width; ++Lane)
          Lanes[Lane] = B.load(Own.Parts[Part], locate(At) + (Lane * Pitch));
        Parts[Part] = B.pack(Lanes);
      }
      At.Known[Own.Read] = decode(Own.Type, {Parts[0], Parts[1]});
    }
  }

  RegionEmitter &E;
  ir::Builder &B;
  const Schedule &Plan;
  const int Inner;
  const int Cross;
  /// One more than the side, so that a column touches every bank.
  const int Pitch;
  std::vector<Tile> Tiles;
  Point Corner;
};

} // namespace

bool isStaged(const KernelStructure &Structure, const Port &P) {
  const Schedule &Plan = Structure.Plan;
  for (int Serial = Structure.getSerialBegin(); Serial < Structure.getRank();
       ++Serial)
    if (Structure.getStrideClass(P, Serial) != StrideClass::Zero)
      return false;
  return P.isInput() &&
         Structure.getStrideClass(P, Plan.TileDimension) == StrideClass::One &&
         Structure.getStrideClass(P, Plan.OuterRank - 1) == StrideClass::Other;
}

void emitTranspose(RegionEmitter &Emitter) {
  TileKernel Kernel(Emitter);
  Emitter.forEachItem([&](Value Item) { Kernel.emit(Item); });
}

} // namespace streamexecutor::detail
