/// \file
/// Results that NumPy leaves open or gives differently, and the messages of
/// refusals.

#include <cmath>

#include "NumPy/OnDevice.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

std::vector<double> read(const Array &A) {
  return valueOf(A.toVector<double>());
}

using Corners = OnDevice;
SE_TEST_ON_EVERY_DEVICE(Corners);

TEST_P(Corners, IntegerDivisionFloorsAndNeverTraps) {
  Array A = asArray({-7, 1, INT32_MIN, 7});
  Array B = asArray({3, 0, -1, -2});
  Array Quotient = floorDivide(A, B);
  Array Rest = A % B;
  Array Inverse = reciprocal(B);
  ASSERT_OK(eval(Quotient, Rest, Inverse));
  EXPECT_THAT(read(Quotient), ElementsAre(-3, 0, INT32_MIN, -4));
  EXPECT_THAT(read(Rest), ElementsAre(2, 0, 0, -1));
  EXPECT_THAT(read(Inverse), ElementsAre(0, 0, -1, 0));
}

TEST_P(Corners, NegativeIntegerPowersTruncate) {
  Array Base = asArray({1, -1, -1, 2, 0, 3});
  EXPECT_THAT(read(pow(Base, asArray({-5, -3, -2, -1, -1, 4}))),
              ElementsAre(1, -1, 1, 0, 0, 81));
  EXPECT_THAT(pow(Base, -1), failsWith("pow", "-1", "int32"));
}

TEST_P(Corners, ConversionOnTheHostIsThatOfTheDevice) {
  Array X = asArray<float>({NAN, INFINITY, -1e30F, -1.9F, 200.5F, 0x1p63F});
  Array Narrow = astype(X, DType::UInt8);
  Array Wide = astype(X, DType::Int64);
  ASSERT_OK(eval(Narrow, Wide));
  for (const Array &Each : {X, Narrow})
    EXPECT_THAT(valueOf(Each.toVector<std::uint8_t>()),
                ElementsAre(0, 255, 0, 0, 200, 255));
  for (const Array &Each : {X, Wide})
    EXPECT_THAT(valueOf(Each.toVector<std::int64_t>()),
                ElementsAre(0, INT64_MAX, INT64_MIN, -1, 200, INT64_MAX));
}

TEST_P(Corners, CopiesKeepEveryBitOfShortFloats) {
  std::vector<std::uint16_t> Bits(1 << 16);
  for (std::size_t I = 0; I < Bits.size(); ++I)
    Bits[I] = static_cast<std::uint16_t>(I);
  for (DType Type : {DType::Float16, DType::BFloat16}) {
    Array Copy = copy(flip(view(asArray(Bits), Type)));
    EXPECT_TRUE(
        valueOf(flip(view(Copy, DType::UInt16)).toVector<std::uint16_t>()) ==
        Bits);
  }
}

TEST_P(Corners, ExtremesEqualToTheIdentityHaveTheFirstPosition) {
  Array Lowest = asArray(std::vector<float>(1031, -INFINITY));
  EXPECT_THAT(read(argmax(Lowest)), ElementsAre(0));
  EXPECT_THAT(read(logsumexp(Lowest)), ElementsAre(-INFINITY));
  EXPECT_THAT(read(argmin(asArray(std::vector<std::uint8_t>(1031, 255)))),
              ElementsAre(0));
}

TEST_P(Corners, VarianceIsStableFarFromZero) {
  std::vector<float> Values(100000);
  for (std::size_t I = 0; I < Values.size(); ++I)
    Values[I] = I % 5 == 0 ? 100005 : 100000;
  EXPECT_NEAR(read(var(asArray(Values)))[0], 4, 1e-4);
  std::ranges::fill(Values, 3e38F);
  EXPECT_THAT(read(var(asArray(Values))), ElementsAre(0));
}

TEST_P(Corners, RefusalsNameTheFunctionAndTheTypes) {
  Array Bytes = zeros({3}, DType::UInt8);
  Array Floats = zeros({4});
  EXPECT_THAT(Bytes + 256, failsWith("add", "256", "uint8"));
  EXPECT_THAT(Bytes - -1, failsWith("subtract", "-1", "uint8"));
  EXPECT_THAT(Floats & 1, failsWith("bitwiseAnd", "float32"));
  EXPECT_THAT(-(Floats < 1), failsWith("negative", "bool", "logicalNot"));
  EXPECT_THAT(erf(zeros({}, DType::Complex64)), failsWith("erf", "complex64"));
  EXPECT_THAT(isclose(Bytes, Floats), failsWith("isclose", "(3,)", "(4,)"));
  EXPECT_THAT(astype(Floats, static_cast<DType>(99)), failsWith("astype"));
}

TEST_P(Corners, TheFirstFailureOutlivesLaterOnes) {
  Array Failed = zeros({3}) + zeros({4});
  for (const Array &Later :
       {~Failed, Failed << 0.5, pow(Failed, -1), isclose(Failed, 1),
        clip(Failed, 0, 1), where(Failed, 1, 2)})
    EXPECT_THAT(Later, failsWith("add", "(3,)", "(4,)"));
}

TEST_P(Corners, CompoundOperatorsWriteThroughViews) {
  Array A = asArray({{1, 2}, {3, 4}});
  (A(0) += 10) *= 2;
  EXPECT_THAT(read(A), ElementsAre(22, 24, 3, 4));
}

TEST_P(Corners, RefusedWritesChangeNothing) {
  Array A = asArray({1, 2});
  EXPECT_THAT((A /= 2).takeError(),
              failsWith("operator/=", "float64", "int32"));
  EXPECT_THAT((A += asArray({{1, 2}})).takeError(),
              failsWith("(1, 2)", "(2,)"));
  EXPECT_THAT((A &= 0.5).takeError(), failsWith("operator&="));
  EXPECT_THAT(A.assign(NAN).takeError(), failsWith("assign", "nan", "int32"));
  EXPECT_THAT(A.assign(3e9).takeError(), failsWith("assign", "int32"));
  EXPECT_THAT(A.assign(std::complex(1.0)).takeError(), failsWith("complex"));
  EXPECT_THAT(read(A), ElementsAre(1, 2));
}

} // namespace
} // namespace streamexecutor::test
