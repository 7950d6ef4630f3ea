/// \file
/// What needs no device: the host's short floats, and the scalar operations'
/// IR.

#include <cmath>

#include "Codegen/ScalarOps.h"
#include "Common/TestSupport.h"
#include "streamexecutor/Array.h"

namespace streamexecutor::test {
namespace {

// Operators on arrays must leave these alone.
static_assert(std::is_same_v<decltype(Half() + Half()), float>);
static_assert(std::is_same_v<decltype(BFloat16() < 1), bool>);
static_assert(std::is_same_v<decltype(-Half()), float>);

template <typename Short> void checkEveryValueAndTie(int FractionBits) {
  int Bias = (1 << (14 - FractionBits)) - 1;
  auto GetValue = [&](int Bits) {
    int Exponent = Bits >> FractionBits;
    int Digits = Bits % (1 << FractionBits) + ((Exponent > 0) << FractionBits);
    return std::ldexp(Digits, std::max(Exponent, 1) - Bias - FractionBits);
  };
  int Infinity = (2 * Bias + 1) << FractionBits;
  for (int Bits = 0; Bits < Infinity; ++Bits) {
    double Tie = (GetValue(Bits) + GetValue(Bits + 1)) / 2;
    ASSERT_EQ(Short::fromBits(Bits), GetValue(Bits));
    ASSERT_EQ(Short(-GetValue(Bits)).getBits(), Bits | 0x8000);
    ASSERT_EQ(Short(Tie).getBits(), Bits + Bits % 2);
    ASSERT_EQ(Short(std::nextafter(Tie, 0)).getBits(), Bits);
    ASSERT_EQ(Short(std::nextafter(Tie, 1e300)).getBits(), Bits + 1);
  }
  EXPECT_EQ(Short(1e300).getBits(), Infinity);
  EXPECT_EQ(Short(5e-324).getBits(), 0);
  EXPECT_EQ(Short::fromBits(Infinity | 0x8000), -INFINITY);
  EXPECT_TRUE(std::isnan(Short::fromBits(Infinity + 1)));
  EXPECT_TRUE(std::isnan(Short(NAN)));
}

TEST(ShortFloat, HalfRoundsToNearestEven) { checkEveryValueAndTie<Half>(10); }

TEST(ShortFloat, BFloat16RoundsToNearestEven) {
  checkEveryValueAndTie<BFloat16>(7);
}

TEST(ShortFloat, WideIntegersRoundOnce) {
  std::int64_t Tie = std::int64_t{257} << 53;
  EXPECT_EQ(BFloat16(Tie), 0x1p61);
  EXPECT_EQ(BFloat16(Tie + 1), 0x1.02p61);
  EXPECT_EQ(BFloat16(-Tie - 1), -0x1.02p61);
}

TEST(ScalarOps, SinglePrecisionNeedsNoFloat64) {
  using namespace detail;
  CodeTarget Target;
  Target.HasFloat64 = false;
  for (ScalarOp Op : {
#define SE_SCALAR_OP(Id, ...) ScalarOp::Id,
#include "Codegen/ScalarOps.def"
       }) {
    const ScalarOpInfo &Info = getInfo(Op);
    if (Info.Rule == TypeRule::Bitwise || Info.Rule == TypeRule::Shift ||
        Info.Rule == TypeRule::Logical || Info.Rule == TypeRule::Choice)
      continue;
    for (DType Type : {DType::Float32, DType::Complex64}) {
      ir::Builder B(Target, 1);
      Element Wide{DType::UInt64, B.word(0)};
      Element X = cast(cast(Wide, DType::BFloat16), Type);
      emitScalarOp(Op, Type, std::vector(Info.Arity, X));
      // Constants are made once, so a new one marks the end of the body.
      ir::ValueId End = B.constant(ir::Scalar::I16, 12345).getId();
      for (ir::ValueId Id = 0; Id < End; ++Id)
        ASSERT_NE(ir::Value(B, Id).getScalar(), ir::Scalar::F64) << Info.Name;
    }
  }
}

} // namespace
} // namespace streamexecutor::test
