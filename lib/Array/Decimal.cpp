#include "Array/Decimal.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "Executor/DTypes.h"

namespace streamexecutor::detail {
namespace {

template <typename Real, typename... Options>
std::string spell(Real Value, Options... How) {
  // Room for the largest double in positional form.
  std::array<char, 400> Text{};
  return {
      Text.data(),
      std::to_chars(Text.data(), Text.data() + Text.size(), Value, How...).ptr};
}

template <typename Number> Number parse(std::string_view Text) {
  Number Value{};
  Text.remove_prefix(Text.starts_with('+') ? 1 : 0);
  std::from_chars(Text.data(), Text.data() + Text.size(), Value);
  return Value;
}

Decimal split(std::string_view Text) {
  Decimal Result;
  if (std::size_t E = Text.find('e'); E != std::string_view::npos) {
    Result.Exponent = parse<int>(Text.substr(E + 1));
    Text = Text.substr(0, E);
  }
  std::size_t Point = Text.find('.');
  Result.Whole = Text.substr(0, Point);
  if (Point != std::string_view::npos)
    Result.Fraction = Text.substr(Point + 1);
  return Result;
}

/// The double nearest to the shortest decimal that reads back as `Magnitude`.
double shorten(double Magnitude, DType Type) {
  for (int Places = 0;; ++Places) {
    std::string Text = spell(Magnitude, std::chars_format::scientific, Places);
    auto Nearest = parse<double>(Text);
    if (roundTo(Type, Nearest) == Magnitude)
      return Nearest;
    // Above a power of two the gap is wider, so the farther decimal may do.
    double Above = Nearest + std::pow(10.0, split(Text).Exponent - Places);
    if (roundTo(Type, Above) == Magnitude)
      return parse<double>(spell(Above, std::chars_format::scientific, Places));
  }
}

Decimal toPositional(const Decimal &Number) {
  std::string Digits = Number.Whole + Number.Fraction;
  if (Number.Exponent < 0)
    return {"0", std::string(-Number.Exponent - 1, '0') + Digits};
  std::size_t Point = Number.Exponent + 1;
  if (Digits.size() < Point)
    Digits.resize(Point, '0');
  return {Digits.substr(0, Point), Digits.substr(Point)};
}

} // namespace

double roundTo(DType Type, double Value) {
  double Narrow = 0;
  convertElements(&Value, DType::Float64, &Narrow, Type, 1);
  convertElements(&Narrow, Type, &Value, DType::Float64, 1);
  return Value;
}

Decimal toRoundedDecimal(double Value, Notation Form, int Places) {
  return split(spell(std::abs(Value),
                     Form == Notation::Scientific
                         ? std::chars_format::scientific
                         : std::chars_format::fixed,
                     Places));
}

Decimal toShortestDecimal(double Value, DType Type, Notation Form) {
  double Magnitude = std::abs(Value);
  if (isShortFloat(Type))
    Magnitude = shorten(Magnitude, Type);
  Decimal Result = split(
      Type == DType::Float32
          ? spell(static_cast<float>(Magnitude), std::chars_format::scientific)
          : spell(Magnitude, std::chars_format::scientific));
  return Form == Notation::Scientific ? Result : toPositional(Result);
}

} // namespace streamexecutor::detail
