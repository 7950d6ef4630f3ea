#include "Codegen/CustomReducer.h"

#include <map>

namespace streamexecutor::detail {
namespace {

using ir::Value;

/// The state is the element's parts, then whether there is an element.
class CustomReducer final : public Reducer {
public:
  CustomReducer(RegionEmitter &Emitter, const RegionValue &Reduction)
      : Emitter(Emitter), Reduction(Reduction) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    Value Zero = B.constant(getValueScalar(Reduction.Type), 0);
    return toState({Reduction.Type, Zero, Zero},
                   B.constant(ir::Scalar::Bool, false));
  }

  ReduceState lift(const Element &Input, Value /*Position*/) const override {
    return toState(Input,
                   Emitter.getBuilder().constant(ir::Scalar::Bool, true));
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    ReduceState Result = toState(apply(toElement(Left), toElement(Right)),
                                 Left.back() | Right.back());
    for (std::size_t I = 0; I + 1 < Result.size(); ++I)
      Result[I] = select(Left.back(), select(Right.back(), Result[I], Left[I]),
                         Right[I]);
    return Result;
  }

  Element finish(const ReduceState &State) const override {
    if (Reduction.Operands[2] == NoValue)
      return toElement(State);
    Point Nowhere = Emitter.makePoint();
    return apply(Emitter.evaluate(Nowhere, Reduction.Operands[2]),
                 toElement(State));
  }

private:
  ReduceState toState(const Element &Held, Value IsPresent) const {
    if (isComplex(Reduction.Type))
      return {Held.Real, Held.Imaginary, IsPresent};
    return {Held.Real, IsPresent};
  }

  Element toElement(const ReduceState &State) const {
    return {Reduction.Type, State[0],
            isComplex(Reduction.Type) ? State[1] : Value()};
  }

  Element apply(const Element &Left, const Element &Right) const {
    Point Call = Emitter.makePoint();
    const std::vector<RegionValue> &Values = Emitter.getStructure().Values;
    for (ValueIndex I = 0; I <= Reduction.Operands[1]; ++I)
      if (Values[I].What == RegionValue::Kind::Parameter)
        Call.Known[I] = Values[I].Slot ? Right : Left;
    return Emitter.evaluate(Call, Reduction.Operands[1]);
  }

  RegionEmitter &Emitter;
  const RegionValue &Reduction;
};

} // namespace

std::unique_ptr<Reducer> makeCustomReducer(RegionEmitter &Emitter,
                                           const RegionValue &Reduction) {
  return std::make_unique<CustomReducer>(Emitter, Reduction);
}

bool isCommutative(const std::vector<RegionValue> &Values, ValueIndex Body) {
  // Numbers the values twice, the second time with the arguments swapped, so
  // that equal expressions get equal numbers.
  std::map<std::array<int, 7>, int> Numbers;
  auto NumberBody = [&](int Swap) {
    std::vector<int> Own;
    for (ValueIndex I = 0; I <= Body; ++I) {
      const RegionValue &Each = Values[I];
      bool IsParameter = Each.What == RegionValue::Kind::Parameter;
      std::array<int, 7> Key = {static_cast<int>(Each.What),
                                static_cast<int>(Each.Type), Each.Op,
                                IsParameter ? Each.Slot ^ Swap : Each.Slot};
      for (int K = 0; K < 3; ++K)
        Key[4 + K] = Each.Operands[K] == NoValue ? -1 : Own[Each.Operands[K]];
      if (Each.What == RegionValue::Kind::Apply &&
          getInfo(Each.getScalarOp()).IsCommutative && Key[5] < Key[4])
        std::swap(Key[4], Key[5]);
      Own.push_back(Numbers.emplace(Key, Numbers.size()).first->second);
    }
    return Own.back();
  };
  return NumberBody(0) == NumberBody(1);
}

} // namespace streamexecutor::detail
