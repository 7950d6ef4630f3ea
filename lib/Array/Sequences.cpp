/// \file
/// arange and linspace, with NumPy's order of operations and so its bits.

#include <cmath>
#include <complex>

#include "Array/Arguments.h"
#include "Array/Promotion.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Creation.h"
#include "streamexecutor/array/Elementwise.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// Holds any integer Scalar, and the sum or difference of two.
__extension__ using WideInteger = __int128;

DType typeOf(const Scalar &Number) { return ScalarAccess::getType(Number); }

template <typename T> T readAs(const void *Element, DType Type) {
  T Result{};
  convertElements(Element, Type, &Result, getDType<T>(), 1);
  return Result;
}

template <typename T> T readAs(const Scalar &Number) {
  return readAs<T>(ScalarAccess::getData(Number), typeOf(Number));
}

WideInteger widen(const Scalar &Number) {
  if (typeOf(Number) == DType::UInt64)
    return readAs<std::uint64_t>(Number);
  return readAs<std::int64_t>(Number);
}

/// `Value` fits into Int64 or UInt64.
Scalar narrow(WideInteger Value) {
  return Value < 0 ? Scalar(static_cast<std::int64_t>(Value))
                   : Scalar(static_cast<std::uint64_t>(Value));
}

struct Progression {
  std::int64_t Count;
  Scalar First;
  /// The same as `First` if there is no second element.
  Scalar Second;
};

Expected<Progression> measureIntegers(const Scalar &Start, const Scalar &Stop,
                                      WideInteger Step) {
  WideInteger Span = widen(Stop) - widen(Start);
  WideInteger Count = (Span + Step + (Step > 0 ? -1 : 1)) / Step;
  if (Count > INT64_MAX)
    return invalidArgument("the range has too many elements");
  return Progression{Count > 0 ? static_cast<std::int64_t>(Count) : 0, Start,
                     Count > 1 ? narrow(widen(Start) + Step) : Start};
}

Expected<Progression> measureReals(double Start, double Stop, double Step) {
  double Span = Stop - Start;
  double Steps = Span / Step;
  // A step so large that the quotient underflows still leaves the start.
  double Count = Steps == 0 && Span != 0 ? !std::signbit(Steps) //
                                         : std::ceil(Steps);
  if (!(Count < 0x1p63))
    return invalidArgument("cannot count the elements from ", Start, " to ",
                           Stop, " in steps of ", Step);
  return Progression{Count > 0 ? static_cast<std::int64_t>(Count) : 0, Start,
                     Count > 1 ? Start + Step : Start};
}

template <typename Real>
Array stepThroughReals(Array Positions, Real First, Real Second) {
  Real Step = Second - First;
  Array Values =
      add(multiply(astype(Positions, getDType<Real>()), Step), First);
  // The first two elements are given, and the formula may miss them.
  if (!std::isfinite(Step) || (First == 0 && std::signbit(First)))
    Values = where(equal(Positions, 0), First, std::move(Values));
  if (First + Step != Second)
    Values = where(equal(Positions, 1), Second, std::move(Values));
  return Values;
}

Expected<Array> generate(const Progression &P, DType Type) {
  SE_TRY(checkShape(P.Count, Type));
  if (P.Count == 0)
    return zeros(0, Type);
  if (Type == DType::Bool && P.Count > 2)
    return invalidArgument("bool cannot count ", P.Count, " elements");
  SE_TRY_ASSIGN(ConstantBits First, toConstant(P.First, Type));
  SE_TRY_ASSIGN(ConstantBits Second, toConstant(P.Second, Type));
  Array Positions = makePositions("arange", P.Count);
  if (getPartType(Type) == DType::Float64)
    return stepThroughReals(std::move(Positions), readAs<double>(&First, Type),
                            readAs<double>(&Second, Type));
  if (isInexact(Type))
    return stepThroughReals(std::move(Positions), readAs<float>(&First, Type),
                            readAs<float>(&Second, Type));
  // Integers wrap around, so Int64 serves for all of them.
  auto Start = readAs<std::uint64_t>(&First, Type);
  auto Step = readAs<std::uint64_t>(&Second, Type) - Start;
  return add(multiply(std::move(Positions), static_cast<std::int64_t>(Step)),
             static_cast<std::int64_t>(Start));
}

Expected<Progression> measure(const Scalar &Start, const Scalar &Stop,
                              const Scalar &Step) {
  if (isComplex(typeOf(Start)) || isComplex(typeOf(Stop)) ||
      isComplex(typeOf(Step)))
    return invalidArgument("complex numbers do not form a range");
  if (readAs<double>(Step) == 0)
    return invalidArgument("the step cannot be 0");
  if (isInexact(typeOf(Start)) || isInexact(typeOf(Stop)) ||
      isInexact(typeOf(Step)))
    return measureReals(readAs<double>(Start), readAs<double>(Stop),
                        readAs<double>(Step));
  return measureIntegers(Start, Stop, widen(Step));
}

DType getDefaultType(std::initializer_list<Scalar> Arguments) {
  DType Type = DType::Int64;
  for (const Scalar &Number : Arguments) {
    if (isInexact(typeOf(Number)))
      return DType::Float32;
    if (typeOf(Number) == DType::UInt64)
      Type = DType::UInt64;
  }
  return Type;
}

/// `Number` is `double` or `std::complex<double>`.
template <typename Number>
Array spaceEvenly(Array Positions, DType Working, Number Start, Number Stop,
                  std::int64_t Intervals) {
  Array Values = astype(Positions, Working);
  auto Divisor = static_cast<double>(std::max<std::int64_t>(Intervals, 1));
  Number Span = Stop - Start;
  Number Step = Span / Divisor;
  if (Step == 0.0 && Span != 0.0)
    Values = multiply(divide(std::move(Values), Divisor), Span);
  else
    Values = multiply(std::move(Values), Step);
  Values = add(std::move(Values), Start);
  // Without the stop, no element has this position.
  return where(equal(std::move(Positions), Intervals > 0 ? Intervals : -1),
               Stop, std::move(Values));
}

} // namespace

Array arange(Scalar Stop, OptionalDType Type) {
  Expected<Progression> P = measure(0, Stop, 1);
  DType Result = Type.Value.value_or(getDefaultType({Stop}));
  if (!P || Result == DType::Bool || checkShape(P->Count, Result))
    return arange(0, Stop, 1, Result);
  return ensureType(makePositions("arange", P->Count), Result);
}

Array arange(Scalar Start, Scalar Stop, OptionalDType Type) {
  return arange(Start, Stop, 1, Type);
}

Array arange(Scalar Start, Scalar Stop, Scalar Step, OptionalDType Type) {
  DType Result = Type.Value.value_or(getDefaultType({Start, Stop, Step}));
  Expected<Progression> P = measure(Start, Stop, Step);
  Expected<Array> Values = P ? generate(*P, Result) : P.takeError();
  if (!Values)
    return makeFailed("arange", Values.takeError());
  return ensureType(std::move(*Values), Result);
}

Array linspace(Scalar Start, Scalar Stop, AnyInteger Count, OptionalDType Type,
               bool IncludesStop) {
  bool HasComplexEnd = isComplex(typeOf(Start)) || isComplex(typeOf(Stop));
  DType Narrow = HasComplexEnd ? DType::Complex64 : DType::Float32;
  DType Result = Type.Value.value_or(Narrow);
  if (Error E = checkShape(Count.Value, Result))
    return makeFailed("linspace", E);
  Array Positions = makePositions("linspace", Count.Value);
  if (!Positions.isOK())
    return Positions;

  DType Working = Positions.getDevice().getDescription().HasFloat64
                      ? resultType(Narrow, DType::Float64)
                      : Narrow;
  std::int64_t Intervals = Count.Value - (IncludesStop ? 1 : 0);
  using Complex = std::complex<double>;
  Array Values =
      HasComplexEnd
          ? spaceEvenly(std::move(Positions), Working, readAs<Complex>(Start),
                        readAs<Complex>(Stop), Intervals)
          : spaceEvenly(std::move(Positions), Working, readAs<double>(Start),
                        readAs<double>(Stop), Intervals);
  if (isInteger(Result) && !HasComplexEnd)
    Values = floor(std::move(Values));
  return ensureType(std::move(Values), Result);
}

} // namespace streamexecutor
