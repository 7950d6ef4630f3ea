/// \file
/// Decides which pending nodes go into one kernel.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "Array/Node.h"
#include "Codegen/LoopNest.h"

namespace streamexecutor::detail {

/// How a scatter's offsets are used.
struct Scattering {
  Port::Kind Role = Port::Kind::Scatter;
  /// They are multiples of 2 to this power.
  int Granule = 0;
  /// As Region::Bins.
  std::int64_t Bins = 0;
};

/// A write of `Source`, which has the view's shape, into stored elements.
struct WriteRequest {
  Node &Storage;
  const Layout &View;
  const Edge &Source;
  /// Null unless it is a scatter.
  const Scattering *Scatter = nullptr;
  /// For a scatter: the offsets, then the guard, of the view's shape.
  const Edge *Steering = nullptr;
};

/// chooseScanSplit for an array of this shape, which is not empty.
std::int64_t findScanSplit(const Shape &Extents, std::size_t Axis,
                           const CodeTarget &Target);

/// Walks from the results to the stored arrays, giving each node one *instance*
/// for each way that the loops reach it. It either finishes a scheduled region,
/// or names a node that has to be stored first. Needs the context's lock.
class Fuser {
public:
  /// No node and no reason if the region is ready. A reason without a node says
  /// that the results must go through separate kernels or a temporary.
  struct Cut {
    Node *At = nullptr;
    std::string_view Reason;
    /// Null, or another node to store first, which may share `At`'s kernel.
    Node *Beside = nullptr;

    absl::InlinedVector<Node *, 2> getNodes() const {
      if (Beside)
        return {At, Beside};
      return {At};
    }
    explicit operator bool() const { return !Reason.empty(); }
  };

  explicit Fuser(ArrayContext &Context) : Context(Context) {}

  /// The roots are pending, pinned, not empty, and of one shape. With
  /// `StoresDeep`, long chains that something else still needs are stored too.
  Cut fuse(std::span<Node *const> Roots, bool StoresDeep);
  Cut fuse(const WriteRequest &Write);

  Region &getRegion() { return Fused; }
  /// The node behind each port; null for positions. Pending for a new output.
  std::span<Node *const> getPortNodes() const { return PortNodes; }
  /// Where each of the region's constants is in the graph; null if nowhere.
  std::span<const ConstantBits *const> getConstantSources() const {
    return ConstantSources;
  }
  /// What the kernel computes without storing, though it is still wanted.
  std::span<Node *const> getSurvivors() const { return Survivors; }

private:
  using LoopMask = std::uint64_t;
  using WalkIndex = std::uint16_t;

  /// The walk of the results' own positions.
  static constexpr WalkIndex RootPath = 0;
  static constexpr std::string_view JoinedAxes =
      "a reshape joins axes that an operand has apart";

  /// What it takes to compute something, as running totals.
  struct Effort {
    /// For each element.
    std::int64_t Arithmetic = 0;
    std::int64_t Loads = 0;
    /// For all elements.
    double LoadedBytes = 0;
  };

  struct Instance {
    Node *Source;
    WalkIndex Path;
    DType Type;
    ValueIndex Value;
    int NextOfNode;
    /// Of what this instance added to the region.
    int ValueCount = 0;
    Effort Added = {};
  };

  // Fusion.cpp
  template <typename Fn> Cut run(const Shape &Extents, Fn VisitRoots);
  ValueIndex visitEdge(Node *User, const Edge &Operand, WalkIndex Path,
                       LoopMask Scope, bool IsFirstVisit);
  ValueIndex visitPart(Node &N, DType Part, WalkIndex Path, LoopMask Scope);
  ValueIndex visitNode(Node &N, DType Type, WalkIndex Path, LoopMask Scope);
  ValueIndex visitLeaf(Node &N, DType Type, WalkIndex Path);
  ValueIndex visitPending(Node &N, WalkIndex Path, LoopMask Scope,
                          bool IsFirst);
  /// Visits the edges from `Begin` on, as the value's operands, and adds it.
  ValueIndex visitOperands(Node &N, RegionValue Value, std::size_t Begin,
                           WalkIndex Path, LoopMask Scope, bool IsFirst);
  ValueIndex visitReduce(Node &N, WalkIndex Path, LoopMask Scope, bool IsFirst);
  bool findRow(const Node &N, LoopMask Moves, std::int64_t Length);
  ValueIndex addValue(const RegionValue &Value);
  ValueIndex addConstant(DType Type, const ConstantBits *Bits);
  std::uint16_t addPort(Port Description, Node *Source);
  WalkIndex addWalk(Walk New);
  void countLoad(DType Type, WalkIndex Path);
  Node::Notes &getNotes(Node &N) const;
  ValueIndex cut(Node *At, std::string_view Reason);
  LoopMask findMoves(WalkIndex Path) const;
  LoopMask findLoops(Loop::Kind Class) const;
  std::int64_t countIterations(LoopMask Which) const;

  // FusionIndirect.cpp
  ValueIndex visitScan(Node &N, WalkIndex Path, LoopMask Scope, bool IsFirst);
  ValueIndex visitLookup(Node &N, WalkIndex Path, LoopMask Scope, bool IsFirst);
  ValueIndex visitCheck(Node &N, WalkIndex Path, LoopMask Scope, bool IsFirst);
  ValueIndex visitDraw(Node &N, WalkIndex Path, LoopMask Scope, bool IsFirst);
  void allowOffsets(std::uint16_t PortIndex, int Granule);

  // FusionPolicy.cpp
  void checkRepetition(Node &N, const Instance &New, LoopMask Scope);
  void noteBroadcast(Node &N, const Instance &New);
  bool isOverBudget() const;
  void cutForBudget(Node &Current);
  void cutAtRowReductions();
  void storeSurvivors(bool StoresDeep);
  bool isWorthStoring(const Node &N, const Instance &First) const;
  void store(Node &N);
  void checkOverlap(std::size_t Output);

  ArrayContext &Context;
  Region Fused;
  std::vector<Node *> PortNodes;
  std::vector<const ConstantBits *> ConstantSources;
  std::vector<Node *> Survivors;
  std::vector<Instance> Instances;
  /// For each value, whether it depends on a row reduction.
  std::vector<std::uint8_t> FollowsRow;
  std::span<Node *const> Results;
  std::uint64_t Pass = 0;
  Effort Spent;
  Cut Outcome;
  /// Becomes the outcome, unless a user that is no larger takes its place.
  Cut Broadcast;
  ValueIndex BroadcastValue = NoValue;
  int Nesting = 0;
  LoopMask RootLoops = 0;
  std::size_t RowReductions = 0;
  /// What the draws count as, in values: each is a long run of code.
  std::size_t DrawWeight = 0;
  Node *FirstRowReduction = nullptr;
  Node *LastRowReduction = nullptr;
  /// Of the write, if the region is a scatter.
  const Scattering *Scatter = nullptr;
  /// A Check that a prelude leaves to the scan after it.
  Node *DeferredCheck = nullptr;
  bool IsInPrelude = false;
  bool IsInCustomBody = false;
  /// Leaves the row to a later reduction, by nesting the small ones.
  bool NestsSmallReductions = false;
  bool WantsNesting = false;
};

} // namespace streamexecutor::detail
