#include "Codegen/Primitives.h"

#include <iterator>

namespace streamexecutor::detail::ir {
namespace {

using enum Primitive;
using enum Domain;

/// Exact or correctly rounded, so that any implementation serves.
constexpr PrimitiveInfo exact(Primitive Id, std::string_view Name, int Arity,
                              std::string_view Intrinsic) {
  return {Id, Name, Arity, Floats, Yield::Same, {}, Name, Intrinsic};
}

constexpr PrimitiveInfo library(Primitive Id, std::string_view Name,
                                int Arity = 1) {
  return exact(Id, Name, Arity, {});
}

// clang-format off
constexpr PrimitiveInfo Table[] = {
    {Add, "add", 2, Numbers, Yield::Same, "$0 + $1", {}, "fadd", "add", "add"},
    {Sub, "sub", 2, Numbers, Yield::Same, "$0 - $1", {}, "fsub", "sub", "sub"},
    {Mul, "mul", 2, Numbers, Yield::Same, "$0 * $1", {}, "fmul", "mul", "mul"},
    {Div, "div", 2, Numbers, Yield::Same, "$0 / $1", {}, "fdiv", "sdiv", "udiv"},
    {Rem, "rem", 2, Numbers, Yield::Same, "$0 % $1", "fmod", "frem", "srem", "urem"},
    {Neg, "neg", 1, Numbers, Yield::Same, "-$0", {}, "fneg", "sub", "sub"},
    {And, "and", 2, IntegersAndBool, Yield::Same, "$0 & $1", {}, {}, "and", "and"},
    {Or, "or", 2, IntegersAndBool, Yield::Same, "$0 | $1", {}, {}, "or", "or"},
    {Xor, "xor", 2, IntegersAndBool, Yield::Same, "$0 ^ $1", {}, {}, "xor", "xor"},
    {Not, "not", 1, IntegersAndBool, Yield::Same, "~$0", {}, {}, "xor", "xor"},
    {Shl, "shl", 2, Integers, Yield::Same, "$0 << $1", {}, {}, "shl", "shl"},
    {Shr, "shr", 2, Integers, Yield::Same, "$0 >> $1", {}, {}, "ashr", "lshr"},
    {Min, "min", 2, Integers, Yield::Same, "$0 < $1 ? $0 : $1", {}, {}, "llvm.smin", "llvm.umin"},
    {Max, "max", 2, Integers, Yield::Same, "$0 < $1 ? $1 : $0", {}, {}, "llvm.smax", "llvm.umax"},
    {Eq, "eq", 2, Any, Yield::Bool, "$0 == $1", {}, "fcmp oeq", "icmp eq", "icmp eq"},
    {Ne, "ne", 2, Any, Yield::Bool, "$0 != $1", {}, "fcmp une", "icmp ne", "icmp ne"},
    {Lt, "lt", 2, Numbers, Yield::Bool, "$0 < $1", {}, "fcmp olt", "icmp slt", "icmp ult"},
    {Le, "le", 2, Numbers, Yield::Bool, "$0 <= $1", {}, "fcmp ole", "icmp sle", "icmp ule"},
    {Select, "select", 3, Any, Yield::Same, "$0 ? $1 : $2"},
    exact(Abs, "fabs", 1, "llvm.fabs"),
    exact(CopySign, "copysign", 2, "llvm.copysign"),
    exact(Floor, "floor", 1, "llvm.floor"),
    exact(Ceil, "ceil", 1, "llvm.ceil"),
    exact(Trunc, "trunc", 1, "llvm.trunc"),
    exact(Rint, "rint", 1, "llvm.rint"),
    exact(Sqrt, "sqrt", 1, "llvm.sqrt"),
    exact(Fma, "fma", 3, "llvm.fma"),
    library(Exp, "exp"),
    library(Exp2, "exp2"),
    library(Expm1, "expm1"),
    library(Log, "log"),
    library(Log2, "log2"),
    library(Log10, "log10"),
    library(Log1p, "log1p"),
    library(Sin, "sin"),
    library(Cos, "cos"),
    library(Tan, "tan"),
    library(Asin, "asin"),
    library(Acos, "acos"),
    library(Atan, "atan"),
    library(Sinh, "sinh"),
    library(Cosh, "cosh"),
    library(Tanh, "tanh"),
    library(Asinh, "asinh"),
    library(Acosh, "acosh"),
    library(Atanh, "atanh"),
    library(Rsqrt, "rsqrt"),
    library(Cbrt, "cbrt"),
    library(Erf, "erf"),
    library(Erfc, "erfc"),
    library(Gamma, "tgamma"),
    library(LogGamma, "lgamma"),
    library(Pow, "pow", 2),
    library(Atan2, "atan2", 2),
    library(Hypot, "hypot", 2),
    // Each dialect of C defines these three functions.
    {HalfToFloat, "half_to_float", 1, OnlyU16, Yield::F32, "se_half_to_float($0)"},
    {FloatToHalf, "float_to_half", 1, OnlyF32, Yield::U16, "se_float_to_half($0)"},
    {RoundToBFloat, "round_to_bfloat", 1, OnlyF32, Yield::Same, "se_round_to_bfloat($0)"},
};
// clang-format on

constexpr bool isInOrder() {
  for (std::size_t I = 0; I < std::size(Table); ++I)
    if (static_cast<std::size_t>(Table[I].Id) != I)
      return false;
  return true;
}
static_assert(isInOrder());

} // namespace

std::span<const PrimitiveInfo> getPrimitives() { return Table; }

bool PrimitiveInfo::accepts(Scalar Operands) const {
  switch (Takes) {
  case Any:
    return true;
  case Numbers:
    return Operands != Scalar::Bool;
  case IntegersAndBool:
    return !isFloat(Operands);
  case Integers:
    return isInteger(Operands);
  case Floats:
    return isFloat(Operands);
  case OnlyF32:
    return Operands == Scalar::F32;
  case OnlyU16:
    return Operands == Scalar::U16;
  }
  return false;
}

Scalar PrimitiveInfo::getResult(Scalar Operands) const {
  switch (Gives) {
  case Yield::Bool:
    return Scalar::Bool;
  case Yield::F32:
    return Scalar::F32;
  case Yield::U16:
    return Scalar::U16;
  case Yield::Same:
    break;
  }
  return Operands;
}

} // namespace streamexecutor::detail::ir
