#include "Codegen/RowPass.h"

#include <algorithm>

namespace streamexecutor::detail {

using ir::Value;
using Stage = Schedule::Stage;

std::vector<RowPass> RowPass::plan(RegionEmitter &E) {
  const KernelStructure &Structure = E.getStructure();
  ir::Builder &B = E.getBuilder();
  std::vector<std::uint8_t> Phases;
  findPhases(Structure.Values, Phases);
  std::vector<RowPass> Passes;
  auto GetPass = [&](std::size_t Phase) -> RowPass & {
    while (Passes.size() <= Phase)
      Passes.push_back(RowPass(E));
    return Passes[Phase];
  };

  for (std::size_t I = 0; I < Structure.Values.size(); ++I) {
    if (Structure.Values[I].What != RegionValue::Kind::RowReduce)
      continue;
    RowPass &Pass = GetPass(Phases[I] - 1);
    auto Reduction = static_cast<ValueIndex>(I);
    std::unique_ptr<Reducer> Rule = E.makeReducerFor(Reduction);
    std::size_t Parts = Rule->getIdentity(B).size();
    Pass.Members.push_back(
        {Reduction, std::move(Rule), Pass.getIdentity(B).size(), Parts});
  }
  Stage Part = Structure.Plan.Part;
  if (Part != Stage::Finish)
    for (std::size_t Output : E.findOutputs(/*AlongRow=*/true))
      GetPass(Phases[Structure.Ports[Output].Value]).Outputs.push_back(Output);
  if (Part == Stage::Whole)
    return Passes;

  std::vector<ir::MemoryId> &States = Passes[0].SplitStates;
  for (Value Each : Passes[0].getIdentity(B))
    States.push_back(B.addMemory(
        {.Element = getPartStorage(Each),
         .OffsetWord = E.findWord(
             {WordSource::Kind::StateOffset, static_cast<int>(States.size())}),
         .IsReadOnly = Part == Stage::Finish}));
  return Passes;
}

ReduceState RowPass::getIdentity(ir::Builder &B) const {
  ReduceState All;
  for (const Member &Each : Members)
    for (Value Part : Each.Rule->getIdentity(B))
      All.push_back(Part);
  return All;
}

ReduceState RowPass::combine(const ReduceState &Left,
                             const ReduceState &Right) const {
  ReduceState All;
  for (const Member &Each : Members)
    for (Value Part : Each.Rule->combine(Each.slice(Left), Each.slice(Right)))
      All.push_back(Part);
  return All;
}

ReduceState RowPass::combineElements(std::vector<ReduceState> States) const {
  if (E->getPlan().Part == Stage::Finish)
    return combineAll(*this, std::move(States));
  ReduceState All;
  for (const Member &Each : Members) {
    std::vector<ReduceState> Own(States.size());
    std::ranges::transform(States, Own.begin(), [&](const ReduceState &State) {
      return Each.slice(State);
    });
    for (Value Part : Each.Rule->combineElements(std::move(Own)))
      All.push_back(Part);
  }
  return All;
}

/// States lie split by split, and in row-major order within each.
Value RowPass::locateState(const Point &Row, Value Split) const {
  Value Flat = Row.Coordinates[0];
  for (int Dimension = 1; Dimension < E->getPlan().OuterRank; ++Dimension)
    Flat = (Flat * E->get(WordSource::extent(Dimension))) +
           Row.Coordinates[Dimension];
  return (Split * E->get(Tiling::OuterElements)) + Flat;
}

std::vector<ReduceState> RowPass::visit(std::span<Point> Points,
                                        std::span<const Value> Guards) {
  const KernelStructure &Structure = E->getStructure();
  ir::Builder &B = E->getBuilder();
  std::vector<ReduceState> States(Points.size());
  if (Structure.Plan.Part == Stage::Finish) {
    ReduceState Identity = getIdentity(B);
    for (std::size_t I = 0; I < Points.size(); ++I) {
      const Point &At = Points[I];
      Value Index = locateState(At, At.Coordinates[Structure.getRowBegin()]);
      for (std::size_t Part = 0; Part < Identity.size(); ++Part)
        States[I].push_back(convert(B.load(SplitStates[Part], Index, At.Width),
                                    Identity[Part].getScalar()));
    }
    return States;
  }

  for (Point &At : Points)
    for (const Member &Each : Members)
      E->prefetch(At, Structure.Values[Each.Reduction].Operands[0]);
  E->emitOutputs(Points, Outputs, Guards);
  for (std::size_t I = 0; I < Points.size(); ++I)
    for (const Member &Each : Members)
      for (Value Part : E->lift(Points[I], Each.Reduction, *Each.Rule))
        States[I].push_back(Part);
  return States;
}

void RowPass::conclude(Point &Row, const ReduceState &State, Value Split,
                       Value Guard) {
  if (E->getPlan().Part != Stage::Partial) {
    for (const Member &Each : Members)
      Row.Known[Each.Reduction] = Each.Rule->finish(Each.slice(State));
    return;
  }
  ir::Builder &B = E->getBuilder();
  B.when(Guard, [&] {
    Value Index = locateState(Row, Split);
    for (std::size_t Part = 0; Part < State.size(); ++Part) {
      Value Stored = convert(State[Part], getPartStorage(State[Part]));
      // A vector of a wide part could pass the widest access.
      if (B.getGroupSize() == 1)
        B.store(SplitStates[Part], Index, B.splat(Stored, Row.Width));
      else
        for (int Lane = 0; Lane < Row.Width; ++Lane)
          B.store(SplitStates[Part], Index + Lane, B.extract(Stored, Lane));
    }
  });
}

} // namespace streamexecutor::detail
