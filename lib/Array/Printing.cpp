/// \file
/// Prints arrays as NumPy's `str` does with its default options.

#include <algorithm>
#include <cmath>
#include <complex>
#include <ostream>

#include "Array/Decimal.h"
#include "Array/Views.h"
#include "Support/Errors.h"

namespace streamexecutor {

using namespace detail;

namespace {

constexpr std::size_t LineWidth = 75;
constexpr std::size_t MostPlaces = 8;
/// Above this many elements, long axes show only their ends.
constexpr std::int64_t MostElements = 1000;
constexpr std::int64_t EdgeItems = 3;

using Words = std::vector<std::string>;

enum class Sign : bool { IfNegative, Always };

std::string padLeft(const std::string &Text, std::size_t Width,
                    char With = ' ') {
  return std::string(Width - std::min(Width, Text.size()), With) + Text;
}

std::string spellSign(double Value, Sign When) {
  if (std::signbit(Value) && !std::isnan(Value))
    return "-";
  return When == Sign::Always ? "+" : "";
}

std::string spellNonFinite(double Value, Sign When) {
  return spellSign(Value, When) + (std::isnan(Value) ? "nan" : "inf");
}

std::string spellExponent(int Exponent, std::size_t Digits = 2) {
  return (Exponent < 0 ? "e-" : "e+") +
         padLeft(concat(std::abs(Exponent)), Digits, '0');
}

/// Where scientific notation starts, because whole digits are no longer sure.
double getPositionalLimit(DType Type, double ForFloat64) {
  if (isShortFloat(Type))
    return 1e3;
  return Type == DType::Float32 ? 1e6 : ForFloat64;
}

/// A number on its own. `NoFraction` ends a whole number in positional form.
std::string spellScalar(double Value, DType Type, Sign When,
                        const char *NoFraction) {
  if (!std::isfinite(Value))
    return spellNonFinite(Value, When);
  double Size = std::abs(Value);
  bool IsPositional =
      Size == 0 || (Size >= 1e-4 && Size < getPositionalLimit(Type, 1e16));
  Decimal Digits = toShortestDecimal(
      Value, Type, IsPositional ? Notation::Positional : Notation::Scientific);
  std::string Text = spellSign(Value, When) + Digits.Whole;
  if (!Digits.Fraction.empty())
    Text += "." + Digits.Fraction;
  else if (IsPositional)
    Text += NoFraction;
  return IsPositional ? Text : Text + spellExponent(Digits.Exponent);
}

std::string spellScalar(std::complex<double> Value, DType Type) {
  if (!isComplex(Type))
    return spellScalar(Value.real(), Type, Sign::IfNegative, ".0");
  DType Part = getPartType(Type);
  if (Value.real() == 0 && !std::signbit(Value.real()))
    return spellScalar(Value.imag(), Part, Sign::IfNegative, "") + "j";
  return concat("(", spellScalar(Value.real(), Part, Sign::IfNegative, ""),
                spellScalar(Value.imag(), Part, Sign::Always, ""), "j)");
}

/// One notation and one width for a list of numbers, aligned at the point.
class Column {
public:
  Column(const std::vector<double> &Values, DType Type, Sign When)
      : Type(Type), When(When), Form(chooseNotation(Values, Type)) {
    std::size_t LongestNonFinite = 0;
    for (double Value : Values) {
      if (!std::isfinite(Value)) {
        LongestNonFinite =
            std::max(LongestNonFinite, spellNonFinite(Value, When).size());
        continue;
      }
      Decimal Digits = getDigits(Value);
      Left =
          std::max(Left, spellSign(Value, When).size() + Digits.Whole.size());
      Places = std::max(Places, Digits.Fraction.size());
      if (std::abs(Digits.Exponent) >= 100)
        ExponentDigits = 3;
    }
    Right = Places + (Form == Notation::Scientific ? 2 + ExponentDigits : 0);
    if (LongestNonFinite > Left + 1 + Right)
      Left = LongestNonFinite - 1 - Right;
  }

  /// `Suffix` comes before the padding on the right.
  std::string spell(double Value, const char *Suffix = "") const {
    if (!std::isfinite(Value))
      return padLeft(spellNonFinite(Value, When), Left + 1 + Right) + Suffix;
    Decimal Digits = getDigits(Value);
    if (Form == Notation::Scientific && Digits.Fraction.size() < Places)
      Digits = toRoundedDecimal(Value, Form, static_cast<int>(Places));
    std::string Tail = Digits.Fraction;
    if (Form == Notation::Scientific)
      Tail += spellExponent(Digits.Exponent, ExponentDigits);
    return concat(padLeft(spellSign(Value, When) + Digits.Whole, Left), ".",
                  Tail, Suffix,
                  std::string(Right - std::min(Right, Tail.size()), ' '));
  }

private:
  static Notation chooseNotation(const std::vector<double> &Values,
                                 DType Type) {
    double Least = HUGE_VAL;
    double Most = 0;
    for (double Value : Values)
      if (std::isfinite(Value) && Value != 0) {
        Least = std::min(Least, std::abs(Value));
        Most = std::max(Most, std::abs(Value));
      }
    bool IsWide = Most >= getPositionalLimit(Type, 1e8) ||
                  Least < roundTo(Type, 1e-4) ||
                  roundTo(Type, Most / Least) > 1000;
    return IsWide ? Notation::Scientific : Notation::Positional;
  }

  Decimal getDigits(double Value) const {
    Decimal Digits = toShortestDecimal(Value, Type, Form);
    if (Digits.Fraction.size() > MostPlaces) {
      Digits = toRoundedDecimal(Value, Form, MostPlaces);
      Digits.Fraction.erase(Digits.Fraction.find_last_not_of('0') + 1);
    }
    return Digits;
  }

  DType Type;
  Sign When;
  Notation Form;
  /// The widths on either side of the point.
  std::size_t Left = 0;
  std::size_t Right = 0;
  std::size_t Places = 0;
  std::size_t ExponentDigits = 2;
};

Expected<Words> spellInexact(const Array &A) {
  SE_TRY_ASSIGN(auto Values, A.toVector<std::complex<double>>());
  DType Type = A.getDType();
  if (A.getRank() == 0)
    return Words{spellScalar(Values.front(), Type)};
  std::vector<double> Reals;
  std::vector<double> Imaginaries;
  for (std::complex<double> Value : Values) {
    Reals.push_back(Value.real());
    Imaginaries.push_back(Value.imag());
  }
  Column RealColumn(Reals, getPartType(Type), Sign::IfNegative);
  Column ImaginaryColumn(Imaginaries, getPartType(Type), Sign::Always);
  Words Result;
  for (std::complex<double> Value : Values)
    Result.push_back(
        RealColumn.spell(Value.real()) +
        (isComplex(Type) ? ImaginaryColumn.spell(Value.imag(), "j") : ""));
  return Result;
}

Expected<Words> spellExact(const Array &A) {
  SE_TRY_ASSIGN(auto Values, A.toVector<std::int64_t>());
  DType Type = A.getDType();
  Words Result;
  std::size_t Width = Type == DType::Bool && A.getRank() != 0 ? 5 : 0;
  for (std::int64_t Value : Values) {
    if (Type == DType::Bool)
      Result.emplace_back(Value ? "True" : "False");
    else if (Type == DType::UInt64)
      Result.push_back(concat(static_cast<std::uint64_t>(Value)));
    else
      Result.push_back(concat(Value));
    Width = std::max(Width, Result.back().size());
  }
  for (std::string &Word : Result)
    Word = padLeft(Word, Width);
  return Result;
}

/// Splits each long axis into two: which end, and the place within that end.
Error selectCorners(Layout &Whole) {
  Layout Corners = withoutAxes(Whole);
  for (std::size_t Axis = 0; Axis < Whole.Extents.size(); ++Axis) {
    std::int64_t Extent = Whole.Extents[Axis];
    std::int64_t Step = Whole.Steps[Axis];
    if (Extent > 2 * EdgeItems) {
      appendAxis(Corners, 2, (Extent - EdgeItems) * Step);
      appendAxis(Corners, EdgeItems, Step);
    } else if (Extent > 1) {
      appendAxis(Corners, Extent, Step);
    }
  }
  Whole = std::move(Corners);
  return Error::success();
}

/// Sets words, given in row-major order, in nested brackets.
class Typesetter {
public:
  Typesetter(const Shape &Extents, bool Elides, const Words &Elements)
      : Extents(Extents), Elides(Elides), Next(Elements.begin()) {}

  std::string run() {
    setAxis(0);
    return std::move(Text);
  }

private:
  void setAxis(std::size_t Axis) {
    std::size_t Inner = Extents.size() - Axis - 1;
    bool HasGap = Elides && Extents[Axis] > 2 * EdgeItems;
    std::int64_t Items = HasGap ? 2 * EdgeItems + 1 : Extents[Axis];
    Text += '[';
    for (std::int64_t Item = 0; Item < Items; ++Item) {
      bool IsGap = HasGap && Item == EdgeItems;
      if (Item > 0 && Inner > 0)
        breakLine(Inner, Axis + 1);
      else if (Item > 0)
        separateWords(IsGap ? 3 : Next->size());
      if (IsGap)
        Text += "...";
      else if (Inner > 0)
        setAxis(Axis + 1);
      else
        Text += *Next++;
    }
    Text += ']';
  }

  /// Every line leaves room for all the closing brackets.
  void separateWords(std::size_t NextWidth) {
    Text += ' ';
    if (Text.size() - LineStart + NextWidth + Extents.size() > LineWidth) {
      Text.erase(Text.find_last_not_of(' ') + 1);
      breakLine(1, Extents.size());
    }
  }

  void breakLine(std::size_t Count, std::size_t Indent) {
    Text.append(Count, '\n');
    LineStart = Text.size();
    Text.append(Indent, ' ');
  }

  const Shape &Extents;
  bool Elides;
  Words::const_iterator Next;
  std::string Text;
  std::size_t LineStart = 0;
};

Expected<std::string> spellArray(const Array &A) {
  SE_TRY(A.getStatus());
  if (A.getSize() == 0)
    return "[]";
  bool Elides = A.getSize() > MostElements;
  Array Shown = Elides ? changeLayout("operator<<", A, selectCorners) : A;
  SE_TRY_ASSIGN(Words Elements, isInexact(A.getDType()) ? spellInexact(Shown)
                                                        : spellExact(Shown));
  if (A.getRank() == 0)
    return Elements.front();
  return Typesetter(peekShape(A), Elides, Elements).run();
}

} // namespace

std::ostream &operator<<(std::ostream &Out, const Array &A) {
  Expected<std::string> Text = spellArray(A);
  return Out << (Text ? *Text
                      : concat("<error: ", Text.takeError().getMessage(), ">"));
}

} // namespace streamexecutor
