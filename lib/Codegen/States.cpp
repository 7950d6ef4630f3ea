#include "Codegen/States.h"

namespace streamexecutor::detail {

using ir::Value;

ir::Scalar getPartStorage(Value Part) {
  return Part.getScalar() == ir::Scalar::Bool ? ir::Scalar::U8
                                              : Part.getScalar();
}

ReduceState extractLanes(ReduceState State, int First, int Count) {
  for (Value &Part : State)
    Part = Part.getBuilder().extract(Part, First, Count);
  return State;
}

ReduceState selectState(Value If, ReduceState Then, const ReduceState &Else) {
  for (std::size_t I = 0; I < Then.size() && If.exists(); ++I)
    Then[I] = select(If, Then[I], Else[I]);
  return Then;
}

ReduceState shuffleState(ReduceState State, int LaneMask) {
  for (Value &Part : State)
    Part = Part.getBuilder().shuffle(Part, LaneMask);
  return State;
}

ReduceState combineAll(const Monoid &Rule, std::vector<ReduceState> States) {
  for (std::size_t Gap = 1; Gap < States.size(); Gap *= 2)
    for (std::size_t I = 0; I + Gap < States.size(); I += 2 * Gap)
      States[I] = Rule.combine(States[I], States[I + Gap]);
  return States[0];
}

ReduceState foldLanes(const Monoid &Rule, ReduceState State, int Width) {
  for (int Half = Width / 2; Half > 0; Half /= 2) {
    ReduceState Upper = extractLanes(State, Half, Half);
    State = Rule.combine(extractLanes(State, 0, Half), Upper);
  }
  return State;
}

Accumulator::Accumulator(ir::Builder &B, const Monoid &Rule, int Width,
                         const ReduceState &Start)
    : B(B), Rule(Rule) {
  for (Value Part : Start)
    Parts.push_back(B.declare(B.splat(Part, Width)));
}

ReduceState Accumulator::get() const {
  ReduceState State;
  for (ir::Variable Part : Parts)
    State.push_back(B.get(Part));
  return State;
}

ReduceState Accumulator::add(const ReduceState &Next) const {
  ReduceState Sum = Rule.combine(get(), Next);
  for (std::size_t I = 0; I < Parts.size(); ++I)
    B.set(Parts[I], Sum[I]);
  return Sum;
}

} // namespace streamexecutor::detail
