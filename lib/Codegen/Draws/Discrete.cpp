#include "Codegen/Draws/Discrete.h"

#include <numbers>

#include "Codegen/Draws/Continuous.h"
#include "Codegen/Math/Arithmetic.h"

namespace streamexecutor::detail::draws {
namespace {

using math::like;
using S = ir::Scalar;

/// The upper half of the product of two U32 or two U64.
Value multiplyHigh(Value A, Value B) {
  if (A.getScalar() == S::U32)
    return convert(convert(A, S::U64) * convert(B, S::U64) >> 32, S::U32);
  auto Low = [](Value V) { return V & 0xFFFFFFFF; };
  Value Middle = (A >> 32) * Low(B) + (Low(A) * Low(B) >> 32);
  Value Other = Low(A) * (B >> 32) + Low(Middle);
  return (A >> 32) * (B >> 32) + (Middle >> 32) + (Other >> 32);
}

/// Transformed rejection holds from this rate on.
constexpr double LargeRate = 10;

/// Subtracts probabilities from `Fraction` until the next is too large.
Value invertPoisson(Value Fraction, Value Rate) {
  ir::Builder &B = Rate.getBuilder();
  int Lanes = Fraction.getLanes();
  ir::Variable Left = B.declare(Fraction);
  ir::Variable Chance = B.declare(B.splat(math::exp(-Rate), Lanes));
  ir::Variable Count = B.declare(B.splat(B.constant(S::I64, 0), Lanes));
  // Below LargeRate, a count of 64 is less likely than 2^-64.
  B.loop(B.constant(S::I32, 1), 64, 1, [&](Value Next) {
    // Rounding may leave more than all the remaining probabilities add up to.
    Value GoesOn = (B.get(Left) >= B.get(Chance)) & (B.get(Chance) > 0x1p-64);
    B.breakIf(~B.any(GoesOn));
    B.set(Count, B.get(Count) + convert(GoesOn, S::I64));
    B.set(Left, select(GoesOn, B.get(Left) - B.get(Chance), -1));
    B.set(Chance, B.get(Chance) * (Rate / convert(Next, S::F64)));
  });
  return B.get(Count);
}

/// The probability of the count `Rate + Excess`. It comes from that of a count
/// large enough for Stirling's series, in a form whose terms are of the size of
/// the excess, not of the rate.
Value getPoissonChance(Value Rate, Value Excess) {
  constexpr int Shift = 8;
  Value Count = Rate + Excess;
  Value Inverse = 1 / Rate;
  Value Ratio = like(Rate, 1);
  for (int Step = 1; Step <= Shift; ++Step)
    Ratio = Ratio * ((Count + Step) * Inverse);
  Count = Count + Shift;
  Excess = Excess + Shift;

  Value Small = 1 / Count;
  Value Series = like(Rate, 1.0 / 1188);
  for (double Coefficient : {-1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12})
    Series = math::fma(Series, Small * Small, Coefficient);
  Value Exponent =
      Excess - Count * math::log1p(Excess * Inverse) - Series * Small;
  return Ratio * math::exp(Exponent) * sqrt(Small * (std::numbers::inv_pi / 2));
}

/// In (0, 1), and symmetric about 1/2.
Value toOpenFraction(Value Word) { return toFraction(Word, 52) + 0x1p-53; }

/// Sets `Count` in the lanes that are `Wanted`, by algorithm PTRS of "The
/// transformed rejection method for generating Poisson random variables"
/// (1993), whose constants these are.
void rejectPoisson(const Block &First, Value Key, Value Rate, Value Wanted,
                   ir::Variable Count) {
  ir::Builder &B = Rate.getBuilder();
  Value Slope = 0.931 + 2.53 * sqrt(Rate);
  Value Tail = -0.059 + 0.02483 * Slope;
  Value HatArea = 1.1239 + 1.1328 / (Slope - 3.4);
  Value SureHeight = 0.9277 - 3.6224 / (Slope - 2);
  // Counts are offsets from here, since an F64 cannot hold them all.
  Value Whole = math::floor(Rate);
  Value Part = Rate - Whole;

  ir::Variable IsOpen = B.declare(B.splat(Wanted, First[0].getLanes()));
  repeatWhile(First, Key, [&](const Block &Bits) {
    std::vector<Value> Words = getWords(Bits, S::U64);
    Value Across = toOpenFraction(Words[0]) - 0.5;
    Value Height = toOpenFraction(Words[1]);
    Value Margin = 0.5 - abs(Across);
    Value Offset =
        math::floor((2 * Tail / Margin + Slope) * Across + Part + 0.43);
    Value Hat = HatArea / (Tail / (Margin * Margin) + Slope);
    Value IsSure = (Margin >= 0.07) & (Height <= SureHeight);
    Value IsUnder = (Offset >= -Whole) &
                    (Height * Hat <= getPoissonChance(Rate, Offset - Part));
    Value IsTaken = B.get(IsOpen) & (IsSure | IsUnder);
    Value Taken = convert(select(IsTaken, Whole, 0), S::I64) +
                  convert(select(IsTaken, Offset, 0), S::I64);
    B.set(Count, select(IsTaken, Taken, B.get(Count)));
    B.set(IsOpen, B.get(IsOpen) & ~IsTaken);
    return B.get(IsOpen);
  });
}

} // namespace

/// The upper half of `Word * Bound` is exactly uniform over the words whose
/// lower half is at least 2^width modulo the bound.
std::vector<Value> drawBelow(const Block &Bits, Value Key, Value Bound) {
  ir::Builder &B = Bound.getBuilder();
  std::vector<ir::Variable> Kept;
  Value IsDoubtful = B.constant(S::Bool, 0);
  for (Value Word : getWords(Bits, Bound.getScalar())) {
    Kept.push_back(B.declare(Word));
    IsDoubtful = IsDoubtful | (Word * Bound < Bound);
  }
  // The remainder is below the bound, so small bounds seldom pay for it.
  B.when(B.any(IsDoubtful), [&] {
    Value Least = (0 - Bound) % max(Bound, 1);
    repeatWhile(Bits, Key, [&](const Block &Next) {
      std::vector<Value> Words = getWords(Next, Bound.getScalar());
      Value IsOpen = B.constant(S::Bool, 0);
      for (std::size_t I = 0; I < Words.size(); ++I) {
        Value Old = B.get(Kept[I]);
        Value New = select(Old * Bound < Least, Words[I], Old);
        B.set(Kept[I], New);
        IsOpen = IsOpen | (New * Bound < Least);
      }
      return IsOpen;
    });
  });
  std::vector<Value> Results;
  Results.reserve(Kept.size());
  for (ir::Variable Word : Kept)
    Results.push_back(multiplyHigh(B.get(Word), Bound));
  return Results;
}

Value drawPoisson(const Block &Bits, Value Key, Value Rate) {
  ir::Builder &B = Rate.getBuilder();
  Value IsLarge = Rate >= LargeRate;
  ir::Variable Count =
      B.declare(B.splat(B.constant(S::I64, 0), Bits[0].getLanes()));
  B.when(B.any(~IsLarge), [&] {
    B.set(Count, invertPoisson(toFraction(getWords(Bits, S::U64)[0], 53),
                               select(IsLarge, 0, Rate)));
  });
  B.when(B.any(IsLarge), [&] {
    rejectPoisson(Bits, Key, select(IsLarge, Rate, LargeRate), IsLarge, Count);
  });
  return B.get(Count);
}

} // namespace streamexecutor::detail::draws
