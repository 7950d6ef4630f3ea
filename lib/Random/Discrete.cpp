/// \file
/// The distributions of integers and Bool.

#include <cmath>
#include <cstring>
#include <string>

#include "Array/Arguments.h"
#include "Random/Sampler.h"
#include "Support/Errors.h"
#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"

namespace streamexecutor::random {
namespace {

using namespace detail;

/// Holds the values of both Int64 and UInt64, and their differences.
using Wide = absl::int128;

struct Interval {
  Wide First;
  Wide Last;
};

Expected<Wide> readBound(std::string_view Name, const Scalar &Bound) {
  DType Type = ScalarAccess::getType(Bound);
  if (isInexact(Type))
    return invalidArgument(Name, " must be an integer, not a floating-point "
                                 "number");
  std::uint64_t Bits = 0;
  std::memcpy(&Bits, ScalarAccess::getData(Bound), sizeof(Bits));
  return Type == DType::UInt64 ? Wide(Bits) : static_cast<std::int64_t>(Bits);
}

Interval getValuesOf(DType Type) {
  if (Type == DType::Bool)
    return {0, 1};
  Wide Count = Wide(1) << 8 * static_cast<int>(getByteCount(Type));
  Wide First = isSignedInteger(Type) ? -(Count >> 1) : 0;
  return {First, First + Count - 1};
}

Expected<Interval> readInterval(const Scalar &Low, const Scalar &High,
                                bool IncludesHigh, DType Type) {
  if (isInexact(Type))
    return invalidArgument("the type must be an integer type or bool, not ",
                           getName(Type));
  SE_TRY_ASSIGN(Wide First, readBound("low", Low));
  SE_TRY_ASSIGN(Wide End, readBound("high", High));
  Wide Last = IncludesHigh ? End : End - 1;
  auto Describe = [&] {
    return absl::StrFormat("[%d, %d%s", First, End, IncludesHigh ? "]" : ")");
  };
  if (Last < First)
    return invalidArgument("the range ", Describe(), " is empty");
  if (Interval Held = getValuesOf(Type); First < Held.First || Last > Held.Last)
    return outOfRange("the range ", Describe(), " does not fit into ",
                      getName(Type));
  return Interval{First, Last};
}

Scalar toScalar(Wide Number) {
  return Number < 0 ? Scalar(static_cast<std::int64_t>(Number))
                    : Scalar(static_cast<std::uint64_t>(Number));
}

Shape getOwnShape(ArrayOrScalar &Parameter) {
  const Array *Elements = ArrayAccess::getArray(Parameter);
  return Elements ? Elements->getShape() : Shape();
}

} // namespace

Array Generator::integers(Scalar Low, Scalar High, const Shape &Extents,
                          DType Type, bool IncludesHigh) {
  Sampler Call(*this, "integers");
  if (Error Failure = checkShape(Extents, Type))
    return Call.refuse(Failure);
  Expected<Interval> Range = readInterval(Low, High, IncludesHigh, Type);
  if (!Range)
    return Call.refuse(Range.takeError());
  Array Drawn = Call.drawUpTo(
      static_cast<std::uint64_t>(Range->Last - Range->First), Extents);
  // Both the conversion and the sum wrap, which leaves the right value.
  Drawn = ensureType(std::move(Drawn), Type);
  if (Range->First != 0)
    Drawn = std::move(Drawn) +
            (Type == DType::Bool ? Scalar(true) : toScalar(Range->First));
  return Call.finish(std::move(Drawn));
}

Array Generator::bits(const Shape &Extents, DType Type) {
  Sampler Call(*this, "bits");
  if (Error Failure = checkShape(Extents, Type))
    return Call.refuse(Failure);
  if (!isInteger(Type))
    return Call.refuse(invalidArgument("the type must be an integer type, not ",
                                       getName(Type)));
  DType Word = getByteCount(Type) == 8 ? DType::UInt64 : DType::UInt32;
  return Call.finish(
      ensureType(Call.draw(Distribution::Bits, Extents, Word), Type));
}

Array Generator::bernoulli(ArrayOrScalar Probability) {
  Shape Extents = getOwnShape(Probability);
  return bernoulli(std::move(Probability), Extents);
}

Array Generator::bernoulli(ArrayOrScalar Probability, const Shape &Extents) {
  constexpr std::string_view Name = "the probability";
  constexpr Limits Allowed = {0, 1, "from 0 to 1"};
  Sampler Call(*this, "bernoulli", {&Probability});
  Array Words = Call.draw(Distribution::Bits, Extents, DType::UInt32);
  if (const Array *Given = ArrayAccess::getArray(Probability)) {
    DType Working = getWorkingFloat(Given->getDType());
    Array Chance =
        Call.accept(Name, std::move(Probability), Working, Allowed, Extents);
    Array Hits = astype(round(std::move(Chance) * 0x1p32), DType::Int64);
    return Call.finish(std::move(Words) < std::move(Hits));
  }
  Expected<double> Chance = readNumber(
      Name, ArrayAccess::getScalar(Probability), DType::Float64, Allowed);
  if (!Chance)
    return Call.refuse(Chance.takeError());
  return Call.finish(std::move(Words) < std::llrint(*Chance * 0x1p32));
}

Array Generator::poisson(ArrayOrScalar Rate) {
  Shape Extents = getOwnShape(Rate);
  return poisson(std::move(Rate), Extents);
}

Array Generator::poisson(ArrayOrScalar Rate, const Shape &Extents) {
  Sampler Call(*this, "poisson", {&Rate});
  Array Checked = Call.accept("the rate", std::move(Rate), DType::Float64,
                              {0, MaxPoissonRate, "from 0 to 1e18"}, Extents);
  return Call.finish(Call.draw(Distribution::Poisson, Extents, DType::Int64,
                               Input::of(std::move(Checked), DType::Float64)));
}

} // namespace streamexecutor::random
