/// \file
/// Each key has a fixed-point number as wide as Float32's whole range. It is
/// cut into 64-bit *limbs* that overlap, so that a value goes into just one and
/// no carry passes between them. Three more count the values that are not
/// finite.

#include "Array/ExactSums.h"

#include <bit>
#include <limits>

#include "Array/Handles.h"
#include "Array/Scatter.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::detail {
namespace {

constexpr int FractionBits = 23;
/// A finite value is an integer of 24 bits times 2^(LowestExponent + place).
constexpr int LowestExponent = -149;
constexpr int HighestPlace = 253;
/// For infinity, its negative and NaN, in that order.
constexpr int Counters = 3;

struct Limbs {
  /// Leaves room in each for the sum of all the values, and for its sign.
  explicit Limbs(std::int64_t ValueCount)
      : Places(63 - FractionBits -
               static_cast<int>(
                   std::bit_width(static_cast<std::uint64_t>(ValueCount)))),
        Finite((HighestPlace / Places) + 1) {}

  /// How many each limb takes.
  int Places;
  int Finite;
};

struct Terms {
  Array Limb;
  Array Amount;
};

Terms split(Array Values, const Limbs &Cut) {
  Array Bits = view(std::move(Values), DType::Int32);
  Array Exponent = (Bits >> FractionBits) & 0xFF;
  Array Fraction = Bits & ((1 << FractionBits) - 1);
  Array Place = maximum(Exponent, 1) - 1;
  // Divides exactly, since the place has only 8 bits.
  Array Limb = (Place * ((0x10000 / Cut.Places) + 1)) >> 16;
  Array Size =
      astype(where(Exponent > 0, Fraction | (1 << FractionBits), Fraction),
             DType::Int64)
      << (Place - (Limb * Cut.Places));
  Array IsFinite = Exponent != 0xFF;
  Array Counter = where(Fraction != 0, 2, astype(Bits < 0, DType::Int32));
  return {where(IsFinite, Limb, Counter + Cut.Finite),
          where(IsFinite, where(Bits < 0, -Size, Size), 1)};
}

/// What 1 stands for in each limb, as a column.
Array makeUnits(std::string_view Operation, const Limbs &Cut,
                const Device &On) {
  using Limits = std::numeric_limits<double>;
  Array Limb = makePositions(Operation, {Cut.Finite + Counters, 1}, On);
  Array Powers =
      view(((Limb * Cut.Places) + (LowestExponent + Limits::max_exponent - 1))
               << (Limits::digits - 1),
           DType::Float64);
  return where(
      Limb == Cut.Finite, Limits::infinity(),
      where(Limb == Cut.Finite + 1, -Limits::infinity(),
            where(Limb < Cut.Finite, std::move(Powers), Limits::quiet_NaN())));
}

} // namespace

bool canSumExactly(const Device &On, std::int64_t ValueCount,
                   std::int64_t KeyCount) {
  return On.getDescription().HasFloat64 && ValueCount <= UINT32_MAX &&
         KeyCount <= 2 * ValueCount / (Limbs(ValueCount).Finite + Counters);
}

Array sumExactly(std::string_view Operation, Array Keys, Array Values,
                 std::int64_t KeyCount) {
  for (const Array *Operand : {&Keys, &Values})
    if (Error E = checkOperand(*Operand))
      return makeFailed(E);
  const Device On = Keys.getDevice();
  const Limbs Cut(Keys.getSize());
  // Limb by limb, since most data reaches only a few and the cache holds those.
  Array Sums = makeConstant(Operation, {(Cut.Finite + Counters) * KeyCount},
                            DType::Int64, {}, On);
  auto [Limb, Amount] = split(std::move(Values), Cut);
  Keys = where((Keys < 0) | (Amount == 0), -1,
               (astype(std::move(Limb), DType::Int64) * KeyCount) + Keys);
  if (Error E = scatterUnchecked(Operation, Sums, std::move(Keys), 0,
                                 std::move(Amount), ScatterMode::Add))
    return makeFailed(E);
  Sums = reshape(std::move(Sums), {-1, KeyCount});
  return sum(where(Sums == 0, 0, Sums * makeUnits(Operation, Cut, On)), 0);
}

} // namespace streamexecutor::detail
