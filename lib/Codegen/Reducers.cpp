#include "Codegen/Reducers.h"

#include "Codegen/Math/Complex.h"
#include "Codegen/States.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;
using math::Complex;

/// A state that starts with one element: a Value, or the two parts of a
/// Complex. Bool is kept as U8, which memory can hold.
template <typename Number> class ElementReducer : public Reducer {
public:
  ElementReducer(ReduceOp Op, DType Type) : Op(Op), Type(Type) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    Value Start = getStart(B);
    if constexpr (std::is_same_v<Number, Complex>)
      return {Start, Op == ReduceOp::Product ? math::like(Start, 0) : Start};
    return {Start};
  }

  ReduceState lift(const Element &Input, Value /*Position*/) const override {
    auto [Real, Imaginary] = encode(Input);
    if constexpr (std::is_same_v<Number, Complex>)
      return {Real, Imaginary};
    return {Real};
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    return toState(apply(getNumber(Left), getNumber(Right)));
  }

  Element finish(const ReduceState &State) const override {
    return decode(Type, {State[0], isComplex(Type) ? State[1] : Value()});
  }

protected:
  static Number getNumber(const ReduceState &State) {
    if constexpr (std::is_same_v<Number, Complex>)
      return {State[0], State[1]};
    else
      return State[0];
  }
  static ReduceState toState(Value X) { return {X}; }
  static ReduceState toState(Complex Z) { return {Z.Real, Z.Imaginary}; }

  ReduceOp Op;

private:
  Value getStart(ir::Builder &B) const {
    ir::Scalar Part = getStorageScalar(Type);
    if (Op == ReduceOp::Sum || Op == ReduceOp::Product)
      return B.constant(Part, Op == ReduceOp::Product ? 1 : 0);
    if (isInexact(Type) && (Op == ReduceOp::NanMin || Op == ReduceOp::NanMax))
      return B.constant(Part, math::NaN);
    if (Op == ReduceOp::Max || Op == ReduceOp::NanMax || Op == ReduceOp::ArgMax)
      return math::getLowest(B, Part);
    return Type == DType::Bool ? B.constant(Part, 1)
                               : math::getHighest(B, Part);
  }

  Number apply(Number A, Number B) const {
    switch (Op) {
    case ReduceOp::Sum:
      return Type == DType::Bool ? math::maximum(A, B) : math::add(A, B);
    case ReduceOp::Product:
      return math::multiply(A, B);
    case ReduceOp::Min:
      return math::minimum(A, B);
    case ReduceOp::Max:
      return math::maximum(A, B);
    case ReduceOp::NanMin:
      return math::fmin(A, B);
    default:
      return math::fmax(A, B);
    }
  }

  DType Type;
};

/// The extreme element, then its position. The identity's position is past all
/// others, so it loses every tie.
template <typename Number>
class PositionReducer final : public ElementReducer<Number> {
  using Base = ElementReducer<Number>;

public:
  PositionReducer(ReduceOp Op, DType Type, ir::Scalar Index)
      : Base(Op, Type), Index(Index) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    return append(Base::getIdentity(B), math::getHighest(B, Index));
  }

  ReduceState lift(const Element &Input, Value Position) const override {
    return append(Base::lift(Input, {}), convert(Position, Index));
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    Number A = Base::getNumber(Left);
    Number B = Base::getNumber(Right);
    Value LeftIsFirst = Left.back() < Right.back();
    Value KeepsLeft =
        (LeftIsFirst & withstands(A, B)) | ~(LeftIsFirst | withstands(B, A));
    return append(Base::toState(math::select(KeepsLeft, A, B)),
                  select(KeepsLeft, Left.back(), Right.back()));
  }

  Element finish(const ReduceState &State) const override {
    return {DType::Int64, convert(State.back(), ir::Scalar::I64)};
  }

private:
  static ReduceState append(ReduceState State, Value Position) {
    State.push_back(Position);
    return State;
  }

  Value withstands(Number Earlier, Number Later) const {
    return math::isnan(Earlier) |
           (this->Op == ReduceOp::ArgMin ? math::lessEqual(Earlier, Later)
                                         : math::lessEqual(Later, Earlier));
  }

  ir::Scalar Index;
};

/// The count, the mean and the sum of squared distances from it, merged by the
/// formula of Chan, Golub and LeVeque. The mean is one of the elements plus an
/// offset: as a single float, far from zero, it would stop taking corrections.
class DeviationReducer final : public Reducer {
public:
  DeviationReducer(DType Type, ir::Scalar Index, bool SkipsNaN)
      : Type(Type), Index(Index), SkipsNaN(SkipsNaN) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    Value Zero = B.constant(getValueScalar(Type), 0);
    return {B.constant(Index, 0), Zero, Zero, Zero};
  }

  ReduceState lift(const Element &Input, Value /*Position*/) const override {
    Value X = Input.Real;
    Value Taken = X.getBuilder().constant(Index, 1);
    if (SkipsNaN) {
      Taken = select(math::isnan(X), 0, Taken);
      X = select(math::isnan(X), 0, X);
    }
    // NOLINTNEXTLINE(misc-redundant-expression): an infinity must give NaN.
    return {Taken, X, math::like(X, 0), X - X};
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    // The lighter side corrects the heavier one, whichever comes first.
    Value LeftLeads = Left[Offset] > Right[Offset];
    for (Part Key : {Pivot, Count})
      LeftLeads =
          (Left[Key] > Right[Key]) | ((Left[Key] == Right[Key]) & LeftLeads);
    Value Rise = (Right[Pivot] - Left[Pivot]) + (Right[Offset] - Left[Offset]);
    Value Distance = select(LeftLeads, Rise, -Rise);
    Value Total = Left[Count] + Right[Count];
    Value Step = Distance * (toFloat(min(Left[Count], Right[Count])) /
                             toFloat(max(Total, 1)));
    return {Total, select(LeftLeads, Left[Pivot], Right[Pivot]),
            select(LeftLeads, Left[Offset], Right[Offset]) + Step,
            math::fma(Distance * Step, toFloat(max(Left[Count], Right[Count])),
                      Left[Squares] + Right[Squares])};
  }

  /// Elements at hand can be passed over twice, which is far less work.
  ReduceState combineElements(std::vector<ReduceState> States) const override {
    if (SkipsNaN || States.size() < 3)
      return combineAll(*this, std::move(States));
    Value First = States[0][Pivot];
    Value Mean = States[0][Offset];
    for (const ReduceState &Each : std::span(States).subspan(1))
      Mean = math::fma(Each[Pivot] - First,
                       1 / static_cast<double>(States.size()), Mean);
    Value Total = math::like(First, 0);
    for (const ReduceState &Each : States) {
      Value Distance = (Each[Pivot] - First) - Mean;
      Total = math::fma(Distance, Distance, Total);
    }
    return {First.getBuilder().constant(Index, States.size()), First, Mean,
            Total};
  }

  Element finish(const ReduceState &State) const override {
    return {Type, State[Squares]};
  }

private:
  enum Part : std::uint8_t { Count, Pivot, Offset, Squares };

  Value toFloat(Value N) const { return convert(N, getValueScalar(Type)); }

  DType Type;
  ir::Scalar Index;
  bool SkipsNaN;
};

/// The largest element, and the sum of exp(element - largest). A NaN spoils the
/// sum, and so the result.
class LogSumExpReducer final : public Reducer {
public:
  explicit LogSumExpReducer(DType Type) : Type(Type) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    Value Lowest = math::getLowest(B, getValueScalar(Type));
    return {Lowest, math::like(Lowest, 0)};
  }

  ReduceState lift(const Element &Input, Value /*Position*/) const override {
    return {Input.Real, math::like(Input.Real, 1)};
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    Value LeftLeads = Left[0] > Right[0];
    // Equal infinities have no difference.
    Value Weight =
        select(Left[0] == Right[0], 1, math::exp(-abs(Left[0] - Right[0])));
    return {select(LeftLeads, Left[0], Right[0]),
            math::fma(select(LeftLeads, Right[1], Left[1]), Weight,
                      select(LeftLeads, Left[1], Right[1]))};
  }

  Element finish(const ReduceState &State) const override {
    return {Type, State[0] + math::log(State[1])};
  }

private:
  DType Type;
};

/// The sum of the elements that have the highest key, then that key.
class KeyedSumReducer final : public Reducer {
public:
  KeyedSumReducer(DType Type, ir::Scalar Key)
      : Sum(makeReducer(ReduceOp::Sum, Type, Key)), Key(Key) {}

  ReduceState getIdentity(ir::Builder &B) const override {
    ReduceState State = Sum->getIdentity(B);
    State.push_back(B.constant(Key, -1));
    return State;
  }

  ReduceState lift(const Element &Input, Value Position) const override {
    ReduceState State = Sum->lift(Input, {});
    State.push_back(Position);
    return State;
  }

  ReduceState combine(const ReduceState &Left,
                      const ReduceState &Right) const override {
    ReduceState State = Sum->combine(Left, Right);
    for (std::size_t I = 0; I < State.size(); ++I)
      State[I] = select(Left.back() == Right.back(), State[I],
                        select(Left.back() < Right.back(), Right[I], Left[I]));
    State.push_back(max(Left.back(), Right.back()));
    return State;
  }

  Element finish(const ReduceState &State) const override {
    return Sum->finish(State);
  }

private:
  std::unique_ptr<Reducer> Sum;
  ir::Scalar Key;
};

} // namespace

ReduceState Monoid::combineElements(std::vector<ReduceState> States) const {
  return combineAll(*this, std::move(States));
}

std::string_view getName(ReduceOp Op) {
  static constexpr std::string_view Names[] = {
      "sum",       "prod",     "min",    "max",       "nanmin",
      "nanmax",    "argmin",   "argmax", "deviation", "nandeviation",
      "logsumexp", "keyedsum", "reduce"};
  return Names[static_cast<std::size_t>(Op)];
}

std::unique_ptr<Reducer> makeReducer(ReduceOp Op, DType Input,
                                     ir::Scalar Index) {
  if (Op == ReduceOp::Deviation || Op == ReduceOp::NanDeviation)
    return std::make_unique<DeviationReducer>(Input, Index,
                                              Op == ReduceOp::NanDeviation);
  if (Op == ReduceOp::LogSumExp)
    return std::make_unique<LogSumExpReducer>(Input);
  if (Op == ReduceOp::KeyedSum)
    return std::make_unique<KeyedSumReducer>(Input, Index);
  if (needsPosition(Op) && isComplex(Input))
    return std::make_unique<PositionReducer<Complex>>(Op, Input, Index);
  if (needsPosition(Op))
    return std::make_unique<PositionReducer<Value>>(Op, Input, Index);
  if (isComplex(Input))
    return std::make_unique<ElementReducer<Complex>>(Op, Input);
  return std::make_unique<ElementReducer<Value>>(Op, Input);
}

} // namespace streamexecutor::detail
