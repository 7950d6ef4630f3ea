#include "Codegen/Math/Special.h"

#include <numbers>

#include "Codegen/Math/Arithmetic.h"
#include "Codegen/Math/Polynomials.h"

namespace streamexecutor::detail::math {
namespace {

using std::numbers::pi;

Value evaluate(const Polynomial &P, Value X) {
  Value Distance = X - P.Centre;
  Value Sum;
  for (double Coefficient : isDouble(X) ? P.ForDouble : P.ForFloat)
    Sum = Sum.exists() ? fma(Sum, Distance, Coefficient) : like(X, Coefficient);
  return Sum;
}

/// J or I near zero, where the first term of the series is exact.
Value evaluateNear(int Order, const Polynomial &Rest, Value X) {
  Value Even = fma(evaluate(Rest, X * X), X * X, Order == 0 ? 1 : 0.5);
  return Order == 0 ? Even : Even * X;
}

struct BesselPair {
  Value J;
  Value Y;
};

/// Hankel's expansion, for positive X. The phase is expanded by the addition
/// formulas, since subtracting from a large X would round it away.
BesselPair evaluateFar(int Order, Value X) {
  Value Inverse = 1 / X;
  Value P = evaluate(Order == 0 ? FarP0 : FarP1, Inverse * Inverse);
  Value Q = evaluate(Order == 0 ? FarQ0 : FarQ1, Inverse * Inverse) * Inverse;
  Value Sum = sin(X) + cos(X);
  Value Difference = sin(X) - cos(X);
  Value Cosine = Order == 0 ? Sum : Difference;
  Value Sine = Order == 0 ? Difference : -Sum;
  auto Damp = [&](Value Wave) { return select(isinf(X), 0, Wave / sqrt(X)); };
  return {Damp(fma(P, Cosine, -Q * Sine)), Damp(fma(P, Sine, Q * Cosine))};
}

/// Extends a function of |X| to an even one for order 0, and an odd one for 1.
Value applyParity(int Order, Value X, Value OfMagnitude) {
  return Order == 0 ? OfMagnitude : OfMagnitude * copysign(1, X);
}

Value besselJ(int Order, Value X) {
  return select(abs(X) <= BesselSplit,
                evaluateNear(Order, Order == 0 ? NearJ0 : NearJ1, X),
                applyParity(Order, X, evaluateFar(Order, abs(X)).J));
}

Value besselY(int Order, Value X) {
  Value Singular =
      log(X) * (2 / pi) * evaluateNear(Order, Order == 0 ? NearJ0 : NearJ1, X);
  Value Near = Order == 0
                   ? Singular + evaluate(NearY0, X * X)
                   : fma(evaluate(NearY1, X * X), X, Singular) - (2 / pi) / X;
  return select(X <= BesselSplit, select(X == 0, -Infinity, Near),
                evaluateFar(Order, X).Y);
}

Value besselI(int Order, Value X) {
  Value Size = abs(X);
  // In two factors, since exp overflows before the result does.
  Value Root = exp(Size * 0.5);
  Value Far =
      Root * (evaluate(Order == 0 ? FarI0 : FarI1, 1 / Size) / sqrt(Size));
  return select(Size <= ModifiedBesselSplit,
                evaluateNear(Order, Order == 0 ? NearI0 : NearI1, X),
                applyParity(Order, X, select(isinf(X), Size, Far * Root)));
}

} // namespace

/// In the variable that Giles proposed, in which the function is nearly linear.
Value erfinv(Value X) {
  Value W = -log(fma(-X, X, 1));
  Value Ratio = select(W < ErfinvSplit, evaluate(CentralErfinv, W),
                       evaluate(OuterErfinv, sqrt(W)));
  return X * select(abs(X) == 1, Infinity, Ratio);
}

Value digamma(Value X) {
  Value Positive = select(X < 0, 1 - X, X);
  Value Fraction = select(Positive < 1, Positive, Positive - 1);
  Value Near = (Fraction - DigammaRoot - DigammaRootRest) *
               evaluate(NearDigamma, Fraction);
  Near = select(Positive < 1, Near - 1 / Positive, Near);
  Value Shifted = Positive - 0.5;
  Value Far = fma(evaluate(FarDigamma, 1 / Shifted), 1 / Shifted, log(Shifted));
  Value Result = select(Positive < 2, Near, Far);

  Value Offset = X - round(X);
  Value Reflected = select(Offset == 0, NaN, Result - pi / tan(pi * Offset));
  return select(X < 0, Reflected, Result);
}

Value besselJ0(Value X) { return besselJ(0, X); }
Value besselJ1(Value X) { return besselJ(1, X); }
Value besselY0(Value X) { return besselY(0, X); }
Value besselY1(Value X) { return besselY(1, X); }
Value besselI0(Value X) { return besselI(0, X); }
Value besselI1(Value X) { return besselI(1, X); }

} // namespace streamexecutor::detail::math
