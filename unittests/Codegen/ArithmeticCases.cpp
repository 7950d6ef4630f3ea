/// \file
/// Kernels that try every primitive, conversion and kind of constant.

#include <array>
#include <cmath>

#include "Codegen/Dump.h"
#include "Codegen/Primitives.h"
#include "Probe.h"
#include "Support/Errors.h"

namespace streamexecutor::test {
namespace {

using namespace detail::ir;
using detail::concat;

/// The C dialects treat all lanes alike. On the CPU, 3 lanes fill part of a
/// register, and 19 more than the widest.
std::vector<int> getLaneCounts(const Probe &P) {
  return P.B.getGroupSize() == 1 ? std::vector{1, 3, 19} : std::vector{2};
}

std::vector<Type> getTypes(const Probe &P) {
  std::vector<Type> Types;
  for (Scalar Of : AllScalars)
    if (Of != Scalar::F64 || P.B.getTarget().HasFloat64)
      for (int Lanes : getLaneCounts(P))
        Types.push_back({Of, Lanes});
  return Types;
}

struct Input {
  Value Loaded;
  std::vector<Bits> Items;
};

Input makeInput(Probe &P, Type Of,
                const std::function<Bits(std::size_t)> &Get) {
  Input Result;
  Result.Loaded = P.makeInput(
      Of, [&](std::size_t I) { return Result.Items.emplace_back(Get(I)); });
  return Result;
}

Input makeSamples(Probe &P, Type Of, unsigned Seed) {
  return makeInput(
      P, Of, [&](std::size_t I) { return getSample(Of.Element, I, Seed); });
}

Value computeOn(Primitive Operation, const std::vector<Value> &In) {
  if (In.size() == 1)
    return compute(Operation, {In[0]});
  return In.size() == 2 ? compute(Operation, {In[0], In[1]})
                        : compute(Operation, {In[0], In[1], In[2]});
}

Value probe(Probe &P, Primitive Operation, std::vector<const Input *> Inputs,
            unsigned Ulps = 0) {
  const PrimitiveInfo &Info = getInfo(Operation);
  Inputs.resize(Info.Arity);
  std::vector<Value> Operands;
  for (const Input *Each : Inputs)
    Operands.push_back(Each->Loaded);
  Scalar Of = Operands.back().getScalar();
  Value Result = computeOn(Operation, Operands);
  auto Get = [&](std::size_t Item) -> Outcome {
    std::array<Bits, 3> Numbers = {};
    for (std::size_t K = 0; K < Inputs.size(); ++K)
      Numbers[K] = Inputs[K]->Items[Item];
    // No platform bounds the relative error near lgamma's zeros.
    if (Operation == Primitive::LogGamma && toReal(Of, Numbers[0]) < 3)
      return std::nullopt;
    // Where gamma underflows, PoCL drops the sign.
    if (Operation == Primitive::Gamma && toReal(Of, Numbers[0]) < -30)
      return std::nullopt;
    return evaluate(Operation, Of, {Numbers.data(), Inputs.size()});
  };
  P.expect(concat(Info.Name, " of ", getName(Of)), Result, Get, Ulps);
  return Result;
}

bool isFromLibrary(Primitive Operation) {
  return Operation >= Primitive::Exp && Operation <= Primitive::Hypot;
}

} // namespace

void probeExactOperations(Probe &P) {
  using enum Primitive;
  for (Type Of : getTypes(P)) {
    Scalar Element = Of.Element;
    Input A = makeSamples(P, Of, 1);
    Input B = makeSamples(P, Of, 2);
    Input C = makeSamples(P, Of, 3);
    Input If = makeSamples(P, {Scalar::Bool, Of.Lanes}, 4);
    Input Count = makeInput(
        P, Of, [&](std::size_t I) { return I % getBitCount(Element); });
    Input Divisor = makeInput(P, Of, [&](std::size_t I) {
      long double Number = toReal(Element, B.Items[I]);
      bool MayTrap = isInteger(Element) && (Number == 0 || Number == -1);
      return MayTrap ? 3 : B.Items[I];
    });
    for (const PrimitiveInfo &Info : getPrimitives()) {
      if (!Info.accepts(Element) || Info.Id >= Exp)
        continue;
      if (Info.Id == Select)
        probe(P, Select, {&If, &A, &B});
      else if (Info.Id == Shl || Info.Id == Shr)
        probe(P, Info.Id, {&A, &Count});
      else if (Info.Id == Div || Info.Id == Rem)
        probe(P, Info.Id, {&A, &Divisor});
      else
        probe(P, Info.Id, {&A, &B, &C});
    }
    if (!isFloat(Element))
      continue;
    // This product has no other use, which invites contraction.
    P.expect("a product and a sum", A.Loaded * C.Loaded + B.Loaded,
             [&](std::size_t I) {
               Bits Product =
                   *evaluate(Mul, Element, std::array{A.Items[I], C.Items[I]});
               return evaluate(Add, Element, std::array{Product, B.Items[I]});
             });
  }
}

void probeLibraryFunctions(Probe &P) {
  // OpenCL's loosest bound.
  constexpr unsigned Ulps = 16;
  for (Type Of : getTypes(P)) {
    if (!isFloat(Of.Element))
      continue;
    Input A = makeSamples(P, Of, 1);
    Input B = makeSamples(P, Of, 2);
    for (const PrimitiveInfo &Info : getPrimitives()) {
      if (!isFromLibrary(Info.Id))
        continue;
      Value All = probe(P, Info.Id, {&A, &B}, Ulps);
      auto GetLast = [&](Value V) { return P.B.extract(V, Of.Lanes - 1); };
      std::vector<Value> Last = {GetLast(A.Loaded), GetLast(B.Loaded)};
      Last.resize(Info.Arity);
      Value Alone = computeOn(Info.Id, Last);
      if (P.B.getGroupSize() == 1 && Of.Lanes > 1)
        P.expect(concat(Info.Name, " of one lane and of ", format(Of)),
                 (Alone == GetLast(All)) | (Alone != Alone),
                 [](std::size_t) { return 1; });
    }
  }
}

void probeConversions(Probe &P) {
  for (Type From : getTypes(P)) {
    Input A = makeSamples(P, From, 5);
    for (auto [To, Lanes] : getTypes(P)) {
      if (Lanes != From.Lanes || To == From.Element)
        continue;
      P.expect("converting " + format(From), convert(A.Loaded, To),
               [&, To = To](std::size_t I) {
                 return evaluateConvert(From.Element, To, A.Items[I]);
               });
      if (getBitCount(To) == getBitCount(From.Element))
        P.expect("the bits of " + format(From), bitcast(A.Loaded, To),
                 [&](std::size_t I) { return A.Items[I]; });
    }
  }
}

void probeShortFloats(Probe &P) {
  using enum Primitive;
  // With 64 lanes, every half that is not negative.
  for (int Lanes : {1, 3, P.B.getGroupSize() == 1 ? 64 : 8}) {
    std::size_t Stride = Lanes == 64 ? 1 : 251;
    Input Halves = makeInput(P, {Scalar::U16, Lanes},
                             [&](std::size_t I) { return I * Stride % 65536; });
    probe(P, HalfToFloat, {&Halves});

    // Just below, at and just above the point between two halves.
    Input Ties = makeInput(P, {Scalar::F32, Lanes}, [&](std::size_t I) {
      auto Widen = [&](Bits Step) {
        Bits Half = (Halves.Items[I] + Step) % 65536;
        return toReal(Scalar::F32,
                      *evaluate(HalfToFloat, Scalar::U16, {&Half, 1}));
      };
      long double Next = std::clamp(Widen(1), -65536.0L, 65536.0L);
      return fromReal(Scalar::F32, (Widen(0) + Next) / 2) + 1 - (I + 1) % 3;
    });
    Input Samples = makeSamples(P, {Scalar::F32, Lanes}, 6);
    for (const Input *Floats : {&Ties, &Samples}) {
      Value Half = probe(P, FloatToHalf, {Floats});
      P.expect("a half's being NaN", (Half & 0x7FFF) > 0x7C00,
               [&](std::size_t I) {
                 return std::isnan(toReal(Scalar::F32, Floats->Items[I]));
               });
      if (P.B.getTarget().HasBFloat16Conversion)
        probe(P, RoundToBFloat, {Floats});
    }
  }
}

void probeConstants(Probe &P) {
  for (Type Of : getTypes(P)) {
    if (Of.Lanes > 3)
      continue;
    Scalar Element = Of.Element;
    Bits Top = Bits{1} << (getBitCount(Element) - 1);
    std::vector<Bits> Numbers = {0, 1, Top, Top - 1,
                                 truncate(Element, ~Bits{0})};
    if (isFloat(Element))
      for (long double Number : {1 / 3.0L, -0.1L, 3e38L, -HUGE_VALL})
        Numbers.push_back(fromReal(Element, Number));
    for (Bits Number : Numbers)
      P.expect(concat("the constant ", Number),
               P.B.constantFromBits(Of, Number),
               [&](std::size_t) { return Number; });
  }
}

} // namespace streamexecutor::test
