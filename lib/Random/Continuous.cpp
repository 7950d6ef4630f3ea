/// \file
/// The distributions of real floats. Short floats are scaled in Float32, and
/// rounded last.

#include "Array/Arguments.h"
#include "Random/Sampler.h"
#include "Support/Errors.h"

namespace streamexecutor::random {
namespace {

using namespace detail;

Expected<DType> chooseFloat(OptionalDType Asked, Arguments Parameters = {}) {
  std::optional<DType> Type = Asked.Value;
  for (ArrayOrScalar *Parameter : Parameters) {
    const Array *Elements = ArrayAccess::getArray(*Parameter);
    if (!Asked.Value && Elements && isRealFloat(Elements->getDType()))
      Type =
          resultType(Type.value_or(Elements->getDType()), Elements->getDType());
  }
  if (!Type)
    return DType::Float32;
  SE_TRY(checkShape({}, *Type));
  if (!isRealFloat(*Type))
    return invalidArgument("the type must be a real float, not ",
                           getName(*Type));
  return *Type;
}

/// `High - Low` in the working type. Numbers give a number, so that a bad pair
/// is refused at once.
ArrayOrScalar getWidth(ArrayOrScalar Low, ArrayOrScalar High, const Array &From,
                       const Array &To) {
  DType Type = From.getDType();
  if (ArrayAccess::getArray(Low) || ArrayAccess::getArray(High))
    return ensureType(To, getWorkingFloat(Type)) - From;
  auto Read = [&](const ArrayOrScalar &End) {
    return *readNumber("", ArrayAccess::getScalar(End), Type, Finite);
  };
  return Read(High) - Read(Low);
}

/// A distribution that has no parameters.
Array drawStandard(Sampler Call, Distribution Law, const Shape &Extents,
                   OptionalDType Asked, Array (*Then)(Array) = nullptr) {
  Expected<DType> Type = chooseFloat(Asked);
  if (!Type)
    return Call.refuse(Type.takeError());
  Array Drawn =
      Call.draw(Law, Extents,
                Law == Distribution::Uniform ? *Type : getWorkingFloat(*Type));
  if (Then)
    Drawn = Then(std::move(Drawn));
  return Call.finish(ensureType(std::move(Drawn), *Type));
}

Array exponentiate(Array X) { return exp(std::move(X)); }

Array drawNormal(Generator &Source, std::string_view Operation,
                 ArrayOrScalar Mean, ArrayOrScalar Deviation,
                 const Shape &Extents, OptionalDType Asked,
                 Array (*Then)(Array) = nullptr) {
  Sampler Call(Source, Operation, {&Mean, &Deviation});
  Expected<DType> Type = chooseFloat(Asked, {&Mean, &Deviation});
  if (!Type)
    return Call.refuse(Type.takeError());
  DType Working = getWorkingFloat(*Type);
  Array Centre =
      Call.accept("the mean", std::move(Mean), Working, Finite, Extents);
  Array Spread = Call.accept("the deviation", std::move(Deviation), Working,
                             NonNegative, Extents);
  Array Drawn = Call.draw(Distribution::Normal, Extents, Working);
  Drawn = std::move(Drawn) * std::move(Spread) + std::move(Centre);
  if (Then)
    Drawn = Then(std::move(Drawn));
  return Call.finish(ensureType(std::move(Drawn), *Type));
}

} // namespace

Array Generator::uniform(const Shape &Extents, OptionalDType Type) {
  return drawStandard({*this, "uniform"}, Distribution::Uniform, Extents, Type);
}

Array Generator::uniform(ArrayOrScalar Low, ArrayOrScalar High,
                         const Shape &Extents, OptionalDType Type) {
  Sampler Call(*this, "uniform", {&Low, &High});
  Expected<DType> Result = chooseFloat(Type, {&Low, &High});
  if (!Result)
    return Call.refuse(Result.takeError());
  Array From = Call.accept("low", Low, *Result, Finite, Extents);
  Array To = Call.accept("high", High, *Result, Finite, Extents);
  if (!From.isOK() || !To.isOK())
    return Call.finish(From.isOK() ? std::move(To) : std::move(From));

  DType Working = getWorkingFloat(*Result);
  Array Width = Call.accept("high - low",
                            getWidth(std::move(Low), std::move(High), From, To),
                            Working, NonNegative, Extents);
  // Rounding could otherwise reach the end that is left out.
  Array Last = nextafter(std::move(To), From);
  Array Drawn = Call.draw(Distribution::Uniform, Extents, Working);
  Drawn = std::move(Drawn) * std::move(Width) + std::move(From);
  return Call.finish(
      minimum(ensureType(std::move(Drawn), *Result), std::move(Last)));
}

Array Generator::normal(const Shape &Extents, OptionalDType Type) {
  return drawStandard({*this, "normal"}, Distribution::Normal, Extents, Type);
}

Array Generator::normal(ArrayOrScalar Mean, ArrayOrScalar Deviation,
                        const Shape &Extents, OptionalDType Type) {
  return drawNormal(*this, "normal", std::move(Mean), std::move(Deviation),
                    Extents, Type);
}

Array Generator::lognormal(const Shape &Extents, OptionalDType Type) {
  return drawStandard({*this, "lognormal"}, Distribution::Normal, Extents, Type,
                      exponentiate);
}

Array Generator::lognormal(ArrayOrScalar Mean, ArrayOrScalar Deviation,
                           const Shape &Extents, OptionalDType Type) {
  return drawNormal(*this, "lognormal", std::move(Mean), std::move(Deviation),
                    Extents, Type, exponentiate);
}

Array Generator::exponential(const Shape &Extents, OptionalDType Type) {
  return drawStandard({*this, "exponential"}, Distribution::Exponential,
                      Extents, Type);
}

Array Generator::exponential(ArrayOrScalar Scale, const Shape &Extents,
                             OptionalDType Type) {
  Sampler Call(*this, "exponential", {&Scale});
  Expected<DType> Result = chooseFloat(Type, {&Scale});
  if (!Result)
    return Call.refuse(Result.takeError());
  DType Working = getWorkingFloat(*Result);
  Array Mean =
      Call.accept("the scale", std::move(Scale), Working, NonNegative, Extents);
  Array Drawn = Call.draw(Distribution::Exponential, Extents, Working);
  return Call.finish(ensureType(std::move(Drawn) * std::move(Mean), *Result));
}

} // namespace streamexecutor::random
